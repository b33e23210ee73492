# prefaudit sweep active-selection --vary protocol.selection=random,greedy,explore --vary protocol.budget=200,900
version: 2
description: Asking the most informative pair ranks items a little better than asking at random, for the same money.

world:
  kind: arena
  items: 60
  item_sd: 1.0
  response_sd: 0

annotators:
  - name: crowd
    size: 5
    position_bias: 0
    length_cue: 0
    spammers: 0
    tie_rate: 0
    rest: 3
    workload_sd: 0.5

protocol:
  budget: 900
  pay_per_vote: 1
  votes_per_pair: 1
  selection: greedy
