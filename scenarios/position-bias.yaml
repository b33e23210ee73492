version: 2
description: Annotators favour the left side by 0.35 log-odds. Random order hides it from the leaderboard, not the audit.

world:
  kind: arena
  response_sd: 0.6

annotators:
  - name: crowd
    size: 40
    position_bias: 0.35
    length_cue: 0
    spammers: 0
    tie_rate: 0.25
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 3600
  order: random
