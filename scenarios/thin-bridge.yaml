version: 2
description: Two sets of six items meet in one pair only, so the order across them rests on few votes.

world:
  kind: arena
  response_sd: 0.6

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
  bridge: 0.015
