# prefaudit compare panel-people panel-llm
# prefaudit compare panel-people panel-llm --set protocol.budget=30
version: 2
description: An LLM judge buys 15 times the votes and wins on a small budget, but no budget removes its biases.

world:
  kind: rlhf
  objective: {accuracy: 5, helpfulness: 3, safety: 2, style: 0}

annotators:
  - name: judge
    kind: llm_judge
    weights: {accuracy: 4, helpfulness: 4, safety: 2, style: 2}
    pay_per_vote: 0.02

protocol:
  budget: 240
  votes_per_pair: 1
