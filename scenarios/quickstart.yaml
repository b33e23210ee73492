version: 1
description: A small arena with position bias, a length cue, repeats, hidden controls and two groups' tastes.

world:
  kind: arena          # or rlhf, where each prompt has its own two responses
  items: 12
  prompts: 200
  length:
    median: 400        # characters
    quality_correlation: 0.3

annotators:            # effects are in log-odds
  - name: generalists
    size: 40
    taste: 0.2
    position_bias: 0.35
    length_cue: 0.4
  - name: specialists
    size: 20
    taste: -0.4
    position_bias: 0.35
    length_cue: 0.4

protocol:
  budget: 3600         # 12,000 votes
  pay_per_vote: 0.30
  votes_per_pair: 3
  order: random
  repeats: 0.05        # shares of all votes
  gold: 0.05
  twins: 0.10
