version: 2
name: t10
description: ''
seed: 0
world:
  kind: rlhf
  items: 12
  prompts: 200
  item_sd: 0.6
  response_sd: 1.91
  tie_pull_sd: 0.095
  learnable: 0.7
  cycle: 0.0
  objective: null
  length:
    median: 399
    spread: 0.398
    quality_correlation: 0.0
  phrase:
    share: 0.0
    text: What a great question!
annotators:
- name: crowd
  kind: people
  size: 92
  sharpness: 1.0
  sharpness_sd: 0.1
  weights: null
  weights_sd: 0.0
  taste: 0.0
  taste_sd: 0.369
  position_bias: 0.218
  position_bias_sd: 0.36
  length_cue: 0.256
  length_cue_sd: 0.063
  phrase_cue: 0.0
  tie_rate: 0.446
  tie_sd: 0.711
  spammers: 0.182
  side_clickers: 0.006
  contrarians: 0.0
  fatigue: 0.0
  learning: 0.0
  drift: 0.0
  memory: 0.0
  seconds: 37.8
  seconds_sd: 0.502
  pace_sd: 0.034
  length_time: 0.475
  difficulty_time: 0.479
  rest: 18.7
  workload_sd: 2.69
  shift_hours: 8.0
  arrivals_per_day: 0.0
  stay_days: null
  pay_per_vote: null
  budget_share: 1.0
protocol:
  budget: 3000.0
  pay_per_vote: 0.3
  pay_per_hour: null
  deadline_days: null
  pairs_per_hour: null
  votes_per_pair: 1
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
  gold: 0.08
  gold_pairs: 50
  gold_gap: 4.0
  gold_on_taste: 0.0
  twins: 0.0
  twin_padding: 2.0
  qualification: null
  removal:
    gold_accuracy: 0.8
    after_gold: 10
    seconds: 0.0
    after_votes: 20
    their_work: redo
guideline: null
training:
  ties: half
  penalty: null
  best_of: 16
reward_model: null
pilot:
  votes: 10000
  intervals:
    world.response_sd:
    - 1.67
    - 1.91
    - 2.23
    world.tie_pull_sd:
    - 0.0
    - 0.095
    - 0.315
    annotators.*.sharpness_sd:
    - 0.0
    - 0.1
    - 0.232
    annotators.*.taste_sd:
    - 0.04
    - 0.369
    - 0.845
    annotators.0.position_bias:
    - 0.034
    - 0.218
    - 0.451
    annotators.*.position_bias_sd:
    - 0.227
    - 0.36
    - 0.588
    annotators.0.length_cue:
    - 0.147
    - 0.256
    - 0.363
    annotators.*.length_cue_sd:
    - 0.0
    - 0.063
    - 0.149
    annotators.0.tie_rate:
    - 0.37
    - 0.446
    - 0.525
    annotators.*.tie_sd:
    - 0.559
    - 0.711
    - 0.915
    annotators.*.spammers:
    - 0.088
    - 0.182
    - 0.319
    annotators.*.side_clickers:
    - 0.0
    - 0.006
    - 0.04
    annotators.0.seconds:
    - 37.0
    - 37.8
    - 38.5
    annotators.*.seconds_sd:
    - 0.491
    - 0.502
    - 0.515
    annotators.*.pace_sd:
    - 0.0
    - 0.034
    - 0.057
    annotators.*.length_time:
    - 0.431
    - 0.475
    - 0.522
    annotators.*.difficulty_time:
    - 0.403
    - 0.479
    - 0.549
    annotators.*.workload_sd:
    - 2.28
    - 2.69
    - 3.0
    annotators.*.rest:
    - 9.8
    - 18.7
    - 34.6
  known: []
