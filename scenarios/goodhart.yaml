version: 1
description: A reward model overrates a few poor responses. A little optimisation helps; a lot finds those.

world:
  kind: rlhf
  response_sd: 1.0

protocol:
  budget: 3000

reward_model:
  noise: 0.3
  blind_spots: 0.04
