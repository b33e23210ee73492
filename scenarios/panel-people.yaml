# prefaudit compare panel-people panel-llm
# prefaudit compare panel-people panel-llm --set protocol.budget=30
version: 2
description: People's errors are mostly noise, which more money averages away.

world:
  kind: rlhf
  objective: {accuracy: 5, helpfulness: 3, safety: 2, style: 0}

annotators:
  - name: people
    weights_sd: 0.2
    workload_sd: 1.5
    pay_per_vote: 0.30

protocol:
  budget: 240
  votes_per_pair: 1
