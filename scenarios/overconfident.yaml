version: 2
description: A reward model ranks responses correctly, but its log-odds are 1.6 times too large.

world:
  kind: rlhf
  response_sd: 0.8

annotators:
  - name: crowd
    size: 40
    position_bias: 0
    length_cue: 0
    spammers: 0
    tie_rate: 0.25
    rest: 3
    workload_sd: 0.5

reward_model:
  scale: 1.6
