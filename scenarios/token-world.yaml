# Does a penalty repair calibration at no cost in accuracy?
#   prefaudit sweep token-world --vary training.penalty=0,10,30,100
# Does a judge half as sharp halve the slope of learned on true reward?
#   prefaudit sweep token-world --vary annotators.judge.sharpness=1,0.5 --set training.penalty=1
# Are the closest pairs better to label than random ones?
#   prefaudit compare token-world --vary protocol.selection=random,closest --set protocol.budget=15
version: 2
description: Eight tokens with known worths and one judge, where the best possible reward model is known.

world:
  kind: tokens

annotators:
  - name: judge
    kind: llm_judge
    sharpness: 1
    position_bias: 0
    length_cue: 0
    tie_rate: 0

protocol:
  budget: 40           # 4,000 votes at the judge's 0.01
  votes_per_pair: 1
  keep_share: 0.1875   # with selection: closest, 1,500 of 8,000 pairs
  screening_noise: 0
