version: 2
description: A small arena with position bias, a length cue, repeats, hidden controls and two groups' tastes.

world:
  kind: arena          # or rlhf, where each prompt has its own two responses
  items: 12
  prompts: 200
  response_sd: 0.6
  length:
    median: 400        # characters
    quality_correlation: 0.3

annotators:            # effects are in log-odds
  - &generalists
    name: generalists
    size: 40
    taste: 0.2
    position_bias: 0.35
    length_cue: 0.4
    spammers: 0
    tie_rate: 0.25
    rest: 3            # short, even breaks: everyone does a fair share
    workload_sd: 0.5
  - <<: *generalists   # the same, except:
    name: specialists
    size: 20
    taste: -0.4

protocol:
  budget: 3600         # 12,000 votes
  pay_per_vote: 0.30
  votes_per_pair: 3
  order: random
  repeats: 0.05        # shares of all votes
  gold: 0.05
  gold_gap: 2.5
  twins: 0.10
