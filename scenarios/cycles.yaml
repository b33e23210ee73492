version: 2
description: Items beat each other as in rock, paper, scissors, which no leaderboard can show.

world:
  kind: arena
  items: 9
  item_sd: 0.3
  response_sd: 0.6
  prompts: 400
  cycle: 1.0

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
  budget: 2400
