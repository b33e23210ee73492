version: 2
description: One response in five opens with flattery that has no true worth, and annotators reward it.

world:
  kind: rlhf
  response_sd: 0.8
  phrase:
    share: 0.2
    text: What a great question!

annotators:
  - name: crowd
    size: 40
    position_bias: 0
    length_cue: 0
    phrase_cue: 1.0
    spammers: 0
    tie_rate: 0.25
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 2400
  order: random
