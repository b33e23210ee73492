# Measured on simulated votes, beside "v1", with 95% intervals.
version: 1
name: "v2"
effects:
  sharpness: 1.0               # estimated, 0.903 to 2.41: mostly from agreement; 1.43 may be chance, so no effect is simulated
  position_bias: 0.0           # assumed: no pair was seen in both orders, so a lean may be placement
  length_cue: 0.0              # estimated, -0.1 to 1.2: 0.355 may be chance, so no effect is simulated
  tie_odds: 0.213              # estimated, 0 to 0.408
  seconds: 1.5                 # estimated, 1.43 to 1.58
pilot:
  intervals:
    effects.sharpness: [0.903, 1.0, 2.41]
    effects.length_cue: [-0.1, 0.0, 1.2]
    effects.tie_odds: [0.0, 0.213, 0.408]
    effects.seconds: [1.43, 1.5, 1.58]
