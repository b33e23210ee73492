version: 1
description: Honest, unbiased annotators under a sound protocol. Nothing should be flagged.

world:
  kind: arena

annotators:
  - name: crowd
    size: 60

protocol:
  budget: 3600
  order: random
  repeats: 0.05
  gold: 0.05
  twins: 0.10
