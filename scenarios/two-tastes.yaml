version: 2
description: Two halves of the panel have opposite tastes. The pooled leaderboard looks precise and suits neither.

world:
  kind: arena
  response_sd: 0.6

annotators:
  - &plain
    name: plain
    size: 20
    taste: -0.7
    taste_sd: 0.2
    position_bias: 0
    length_cue: 0
    spammers: 0
    tie_rate: 0.25
    rest: 3
    workload_sd: 0.5
  - <<: *plain
    name: ornate
    taste: 0.7
