# prefaudit compare guideline-vague guideline-rubric guideline-prefer-longer
version: 2
description: A rubric with a rationale buys fewer votes for the money, and still trains the best reward model.

world:
  kind: rlhf
  objective: {accuracy: 5, helpfulness: 3, safety: 2, style: 0}   # what the client wants
  length:
    quality_correlation: 0.2

annotators:
  - name: crowd
    size: 40
    weights: {accuracy: 2, helpfulness: 3, safety: 1, style: 4}   # what they go by, left to themselves
    weights_sd: 0.3
    workload_sd: 1.5

protocol:
  budget: 600
  pay_per_hour: 20     # so a slower guideline buys fewer votes

guideline:
  name: rubric
  priority: [accuracy, helpfulness, safety]
  length: ignore
  rationale: required
