version: 1
description: RLHF pairs where longer is often better and also liked for its own sake. Padded twins tell the two apart.

world:
  kind: rlhf
  response_sd: 0.8
  length:
    quality_correlation: 0.4

annotators:
  - name: crowd
    size: 40
    length_cue: 0.4
    length_cue_sd: 0.15

protocol:
  budget: 2400
  order: random
  twins: 0.10
