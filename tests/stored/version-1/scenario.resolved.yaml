version: 1
name: quickstart
description: A small arena with position bias, a length cue, repeats, hidden controls
  and two groups' tastes.
seed: 0
world:
  kind: arena
  items: 3
  prompts: 200
  item_sd: 0.6
  response_sd: 0.6
  learnable: 0.7
  cycle: 0.0
  length:
    median: 400
    spread: 0.4
    quality_correlation: 0.3
annotators:
- name: generalists
  size: 40
  sharpness: 1.0
  taste: 0.2
  taste_sd: 0.0
  position_bias: 0.35
  position_bias_sd: 0.0
  length_cue: 0.4
  length_cue_sd: 0.0
  tie_rate: 0.25
  spammers: 0.0
  side_clickers: 0.0
  contrarians: 0.0
  seconds: 37.0
  workload_sd: 0.5
- name: specialists
  size: 20
  sharpness: 1.0
  taste: -0.4
  taste_sd: 0.0
  position_bias: 0.35
  position_bias_sd: 0.0
  length_cue: 0.4
  length_cue_sd: 0.0
  tie_rate: 0.25
  spammers: 0.0
  side_clickers: 0.0
  contrarians: 0.0
  seconds: 37.0
  workload_sd: 0.5
protocol:
  budget: 12.0
  pay_per_vote: 0.3
  votes_per_pair: 3
  order: random
  better_left_share: 0.7
  bridge: null
  repeats: 0.05
  gold: 0.05
  gold_pairs: 50
  gold_gap: 2.5
  twins: 0.1
  twin_padding: 2.0
reward_model: null
