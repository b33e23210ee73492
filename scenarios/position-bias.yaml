version: 1
description: Annotators favour the left side by 0.35 log-odds. Random order hides it from the leaderboard, not the audit.

world:
  kind: arena

annotators:
  - name: crowd
    size: 40
    position_bias: 0.35

protocol:
  budget: 3600
  order: random
