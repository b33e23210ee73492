# prefaudit compare seven-points --vary form.scale=3,7
version: 2
description: Seven points buy fewer votes than three, and each says more. Which is worth more hangs on time and noise.

world:
  kind: rlhf

annotators:
  - name: crowd
    size: 20
    workload_sd: 1.0

protocol:
  budget: 150
  pay_per_hour: 20     # so a slower form buys fewer votes
  votes_per_pair: 1

form:
  scale: 7
