version: 2
name: stored
description: ''
seed: 0
world:
  kind: rlhf
  items: 12
  prompts: 200
  item_sd: 0.6
  response_sd: 1.7
  learnable: 0.7
  cycle: 0.0
  objective:
    accuracy: 2.0
    helpfulness: 0.0
    safety: 1.0
    style: 0.0
  length:
    median: 400
    spread: 0.4
    quality_correlation: 0.0
annotators:
- name: crowd
  kind: people
  size: 6
  sharpness: 1.0
  weights:
    accuracy: 1.0
    helpfulness: 0.0
    safety: 0.0
    style: 1.0
  weights_sd: 0.0
  taste: 0.0
  taste_sd: 0.0
  position_bias: 0.1
  position_bias_sd: 0.0
  length_cue: 0.25
  length_cue_sd: 0.0
  tie_rate: 0.37
  spammers: 0.05
  side_clickers: 0.0
  contrarians: 0.0
  fatigue: 0.0
  learning: 0.0
  drift: 0.0
  memory: 0.0
  seconds: 37.0
  seconds_sd: 0.5
  length_time: 0.5
  difficulty_time: 0.5
  rest: 15.0
  workload_sd: 2.5
  shift_hours: 8.0
  arrivals_per_day: 1.0
  stay_days: 30.0
  pay_per_vote: null
  budget_share: 1.0
- name: judge
  kind: llm_judge
  size: 1
  sharpness: 1.0
  weights: null
  weights_sd: 0.0
  taste: 0.0
  taste_sd: 0.0
  position_bias: 0.35
  position_bias_sd: 0.0
  length_cue: 0.6
  length_cue_sd: 0.0
  tie_rate: 0.05
  spammers: 0.0
  side_clickers: 0.0
  contrarians: 0.0
  fatigue: 0.0
  learning: 0.0
  drift: 0.0
  memory: 0.0
  seconds: 2.0
  seconds_sd: 0.5
  length_time: 0.5
  difficulty_time: 0.0
  rest: 0.0
  workload_sd: 2.5
  shift_hours: 24.0
  arrivals_per_day: 0.0
  stay_days: null
  pay_per_vote: 0.01
  budget_share: 0.01
protocol:
  budget: 60.0
  pay_per_vote: 0.3
  pay_per_hour: 20.0
  deadline_days: 30.0
  pairs_per_hour: null
  votes_per_pair: 3
  extra_votes: 0
  order: random
  better_left_share: 0.7
  selection: random
  keep_share: 0.2
  least_gap: 1.0
  screening_noise: 1.0
  exploration: 0.3
  bridge: null
  repeats: 0.0
  repeat_after_minutes: 10.0
  gold: 0.1
  gold_pairs: 50
  gold_gap: 4.0
  gold_on_taste: 0.0
  twins: 0.0
  twin_padding: 2.0
  qualification:
    tasks: 2
    pass_mark: 0.7
  removal:
    gold_accuracy: 0.0
    after_gold: 10
    seconds: 1.0
    after_votes: 20
    their_work: redo
guideline:
  version: 1
  name: rubric
  priority:
  - accuracy
  ties: discourage
  length: ignore
  rationale: true
  assumptions:
    follows_priority: 0.7
    follows_length: 0.7
    length_pull: 3.0
    follows_ties: 0.7
    forced_guessing: 0.5
    rationale_gain: 0.15
    rationale_seconds: 20.0
    extra_seconds: 5.0
training:
  ties: half
  penalty: null
  best_of: 16
reward_model:
  scale: 1.0
  noise: 0.0
  blind_spots: 0.0
  blind_spot_bonus: 5.0
