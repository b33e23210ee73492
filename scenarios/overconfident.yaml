version: 1
description: A reward model ranks responses correctly, but its log-odds are 1.6 times too large.

world:
  kind: rlhf
  response_sd: 0.8

reward_model:
  scale: 1.6
