# Fitted to a pilot of 10,000 simulated votes. Effects are in log-odds.
# Each value is counted, estimated (with its 95% interval), or assumed because the log cannot tell.
version: 2
name: "t10"
world:
  kind: rlhf
  response_sd: 1.91            # estimated, 1.67 to 2.23
  tie_pull_sd: 0.095           # estimated, 0 to 0.315
  learnable: 0.7               # assumed: it depends on your reward model
  length:
    median: 399                # counted
    spread: 0.398              # counted
    quality_correlation: 0.0   # assumed: without padded twins, all of length's pull is put down to length_cue
annotators:
  - name: crowd
    sharpness: 1.0             # assumed: it sets the unit of quality
    sharpness_sd: 0.1          # estimated, 0 to 0.232
    taste: 0.0                 # assumed: a taste that all share counts as quality
    taste_sd: 0.369            # estimated, 0.04 to 0.845
    position_bias: 0.218       # estimated, 0.034 to 0.451
    position_bias_sd: 0.36     # estimated, 0.227 to 0.588
    length_cue: 0.256          # estimated, 0.147 to 0.363: an association, since longer may be better
    length_cue_sd: 0.063       # estimated, 0 to 0.149
    tie_rate: 0.446            # estimated, 0.37 to 0.525
    tie_sd: 0.711              # estimated, 0.559 to 0.915
    spammers: 0.182            # estimated, 0.088 to 0.319
    side_clickers: 0.006       # estimated, 0 to 0.04
    size: 92                   # estimated, 75 to 131: 74 of them voted
    seconds: 37.8              # estimated, 37 to 38.5
    seconds_sd: 0.502          # estimated, 0.491 to 0.515
    pace_sd: 0.034             # estimated, 0 to 0.057
    length_time: 0.475         # estimated, 0.431 to 0.522
    difficulty_time: 0.479     # estimated, 0.403 to 0.549
    workload_sd: 2.69          # estimated, 2.28 to 3
    rest: 18.7                 # estimated, 9.8 to 34.6
    shift_hours: 8.0           # assumed: a log does not show it
protocol:
  budget: 3000.0               # assumed: the pilot's 10,000 votes at these prices
  pay_per_vote: 0.3            # assumed: put in your own price
  votes_per_pair: 3            # counted
  order: random                # assumed: any side habit then favours no response
  repeats: 0.0                 # counted
  gold: 0.05                   # counted
  twins: 0.0                   # counted
  gold_pairs: 50               # counted
  gold_gap: 4.35               # estimated, 3.58 to 5.06
# What `plan` draws from, unless you change the value above: low, value, high.
pilot:
  votes: 10000
  intervals:
    world.response_sd: [1.67, 1.91, 2.23]
    world.tie_pull_sd: [0.0, 0.095, 0.315]
    annotators.*.sharpness_sd: [0.0, 0.1, 0.232]
    annotators.*.taste_sd: [0.04, 0.369, 0.845]
    annotators.0.position_bias: [0.034, 0.218, 0.451]
    annotators.*.position_bias_sd: [0.227, 0.36, 0.588]
    annotators.0.length_cue: [0.147, 0.256, 0.363]
    annotators.*.length_cue_sd: [0.0, 0.063, 0.149]
    annotators.0.tie_rate: [0.37, 0.446, 0.525]
    annotators.*.tie_sd: [0.559, 0.711, 0.915]
    annotators.*.spammers: [0.088, 0.182, 0.319]
    annotators.*.side_clickers: [0.0, 0.006, 0.04]
    annotators.0.seconds: [37.0, 37.8, 38.5]
    annotators.*.seconds_sd: [0.491, 0.502, 0.515]
    annotators.*.pace_sd: [0.0, 0.034, 0.057]
    annotators.*.length_time: [0.431, 0.475, 0.522]
    annotators.*.difficulty_time: [0.403, 0.479, 0.549]
    annotators.*.workload_sd: [2.28, 2.69, 3.0]
    annotators.*.rest: [9.8, 18.7, 34.6]
    protocol.gold_gap: [3.58, 4.35, 5.06]
