version: 2
description: A reward model overrates a few poor responses. A little optimisation helps; a lot finds those.

world:
  kind: rlhf
  response_sd: 1.0

annotators:
  - name: crowd
    size: 40
    position_bias: 0
    length_cue: 0
    spammers: 0
    tie_rate: 0.25
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 3000

reward_model:
  noise: 0.3
  blind_spots: 0.04
