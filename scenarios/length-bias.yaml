version: 2
description: RLHF pairs where longer is often better and also liked for its own sake. Padded twins tell the two apart.

world:
  kind: rlhf
  response_sd: 0.8
  length:
    quality_correlation: 0.4

annotators:
  - name: crowd
    size: 40
    length_cue_sd: 0.15
    position_bias: 0
    length_cue: 0.4
    spammers: 0
    tie_rate: 0.25
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 2400
  order: random
  twins: 0.10
