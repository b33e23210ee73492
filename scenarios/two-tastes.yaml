version: 1
description: Two halves of the panel have opposite tastes. The pooled leaderboard looks precise and suits neither.

world:
  kind: arena

annotators:
  - name: plain
    size: 20
    taste: -0.7
    taste_sd: 0.2
  - name: ornate
    size: 20
    taste: 0.7
    taste_sd: 0.2
