version: 2
description: About half the votes are ties. Leaving them out flatters a reward model's accuracy by over ten points.

world:
  kind: arena
  response_sd: 0.6
  items: 20
  item_sd: 1.0

annotators:
  - name: crowd
    size: 40
    sharpness: 1.5
    position_bias: 0
    length_cue: 0
    spammers: 0
    tie_rate: 0.65
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 1350
