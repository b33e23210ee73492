version: 2
description: Nearly half the votes are ties. Leaving them out flatters a reward model's accuracy by over ten points.

world:
  kind: arena
  response_sd: 0.6

annotators:
  - name: crowd
    size: 40
    sharpness: 2
    position_bias: 0
    length_cue: 0
    spammers: 0
    tie_rate: 0.6
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 1350
