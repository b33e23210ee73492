# Fitted to a pilot of 1,356 simulated votes. Effects are in log-odds.
# Each value is counted, estimated (with its 95% interval), or assumed because the log cannot tell.
version: 2
name: fitted
world:
  kind: rlhf
  response_sd: 1.78            # estimated, 1.23 to 2.43
  tie_pull_sd: 0.342           # estimated, 0 to 0.639
  learnable: 0.7               # assumed: it depends on your reward model
  objective:
    factual_accuracy: 0.557    # assumed: the panel's weight stands in for the client's
    brevity: 0.349             # assumed: the panel's weight stands in for the client's
    tone: 0.468                # assumed: the panel's weight stands in for the client's
    other: 0.463               # assumed: the panel's weight stands in for the client's
  length:
    median: 407                # counted
    spread: 0.49               # counted
    quality_correlation: 0.0   # assumed: without padded twins, all of length's pull is put down to length_cue
annotators:
  - name: crowd
    sharpness: 1.0             # assumed: it sets the unit of quality
    sharpness_sd: 0.337        # estimated, 0 to 0.555
    taste: 0.0                 # assumed: a taste that all share counts as quality
    taste_sd: 0.736            # estimated, 0 to 1.36
    position_bias: 0.583       # assumed: no pair was seen in both orders, so this lean may be placement
    position_bias_sd: 0.148    # estimated, 0 to 0.366
    length_cue: 0.833          # estimated, 0.557 to 1.16: an association, since longer may be better
    length_cue_sd: 0.133       # estimated, 0 to 0.351
    tie_rate: 0.295            # estimated, 0.191 to 0.395
    tie_sd: 0.653              # estimated, 0.311 to 1.09
    spammers: 0.008            # estimated, 0 to 0.061
    side_clickers: 0.01        # estimated, 0 to 0.056
    size: 44                   # estimated, 36 to 53: 30 of them voted
    seconds: 20.0              # estimated, 19.3 to 20.7
    seconds_sd: 0.396          # estimated, 0.382 to 0.412
    pace_sd: 0.02              # estimated, 0 to 0.047
    length_time: 0.005         # estimated, 0 to 0.059
    difficulty_time: 0.0       # estimated, 0 to 0.073
    workload_sd: 0.0           # estimated, 0 to 0
    rest: 15.0                 # assumed: it takes such a panel and a time column
    shift_hours: 8.0           # assumed: a log does not show it
    weights:
      factual_accuracy: 0.557  # estimated, 0.409 to 0.706
      brevity: 0.349           # estimated, 0.221 to 0.485
      tone: 0.468              # estimated, 0.318 to 0.611
      other: 0.463             # estimated, 0.295 to 0.581: what these criteria leave unexplained
protocol:
  budget: 406.8                # assumed: the pilot's 1,356 votes at these prices
  pay_per_vote: 0.3            # assumed: put in your own price
  votes_per_pair: 2            # counted: 1.63 on average
  order: random                # assumed: any side habit then favours no response
  repeats: 0.0                 # counted
  gold: 0.0                    # counted
  twins: 0.0                   # counted
  gold_gap: 4.0                # assumed: too little gold
# What `plan` draws from, unless you change the value above: low, value, high.
pilot:
  votes: 1356
  intervals:
    world.response_sd: [1.23, 1.78, 2.43]
    world.tie_pull_sd: [0.0, 0.342, 0.639]
    annotators.*.sharpness_sd: [0.0, 0.337, 0.555]
    annotators.*.taste_sd: [0.0, 0.736, 1.36]
    annotators.*.position_bias_sd: [0.0, 0.148, 0.366]
    annotators.0.length_cue: [0.557, 0.833, 1.16]
    annotators.*.length_cue_sd: [0.0, 0.133, 0.351]
    annotators.0.tie_rate: [0.191, 0.295, 0.395]
    annotators.*.tie_sd: [0.311, 0.653, 1.09]
    annotators.*.spammers: [0.0, 0.008, 0.061]
    annotators.*.side_clickers: [0.0, 0.01, 0.056]
    annotators.0.seconds: [19.3, 20.0, 20.7]
    annotators.*.seconds_sd: [0.382, 0.396, 0.412]
    annotators.*.pace_sd: [0.0, 0.02, 0.047]
    annotators.*.length_time: [0.0, 0.005, 0.059]
    annotators.*.difficulty_time: [0.0, 0.0, 0.073]
    annotators.*.workload_sd: [0.0, 0.0, 0.0]
    annotators.*.weights.factual_accuracy: [0.409, 0.557, 0.706]
    annotators.*.weights.brevity: [0.221, 0.349, 0.485]
    annotators.*.weights.tone: [0.318, 0.468, 0.611]
    annotators.*.weights.other: [0.295, 0.463, 0.581]
