# prefaudit sweep error-against-budget --vary protocol.budget=120,300,1000,3000
version: 2
description: With one true scale, the leaderboard's error halves when the votes are multiplied by four.

world:
  kind: arena
  items: 8
  response_sd: 0

annotators:
  - name: crowd
    size: 40
    position_bias: 0
    length_cue: 0
    spammers: 0
    tie_rate: 0
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 3000
  pay_per_vote: 1
  votes_per_pair: 1
