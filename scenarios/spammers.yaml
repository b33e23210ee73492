version: 2
description: Spammers, side-clickers and contrarians beside an honest minority. Gold tells them apart.

world:
  kind: rlhf
  response_sd: 1.0

annotators:
  - name: crowd
    size: 34
    side_clickers: 0.06
    contrarians: 0.06
    position_bias: 0
    length_cue: 0
    spammers: 0.12
    tie_rate: 0.25
    rest: 3
    workload_sd: 0.5
  - name: minority
    size: 6
    taste: 1.5
    position_bias: 0
    length_cue: 0
    spammers: 0
    tie_rate: 0.25
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 2400
  votes_per_pair: 5
  gold: 0.15
  gold_pairs: 100
  gold_gap: 3.0
