version: 2
description: Honest, unbiased annotators under a sound protocol. Nothing should be flagged.

world:
  kind: arena
  response_sd: 0.6

annotators:
  - name: crowd
    size: 60
    position_bias: 0
    length_cue: 0
    spammers: 0
    tie_rate: 0.25
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 3600
  order: random
  repeats: 0.05
  gold: 0.05
  gold_gap: 2.5
  twins: 0.10
