# prefaudit compare fixed-order --vary protocol.order=fixed,random --by score_error
version: 2
description: Each pair is always shown the same way round, so a lean of 0.35 to the left distorts the leaderboard.

world:
  kind: arena
  items: 40
  response_sd: 0

annotators:
  - name: crowd
    size: 40
    position_bias: 0.35
    length_cue: 0
    spammers: 0
    tie_rate: 0
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 9360         # 40 votes on each of 780 pairs
  votes_per_pair: 40
  selection: round_robin
  order: fixed
