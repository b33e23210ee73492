version: 1
description: Items beat each other as in rock, paper, scissors, which no leaderboard can show.

world:
  kind: arena
  items: 9
  item_sd: 0.3
  prompts: 400
  cycle: 1.0

protocol:
  budget: 2400
