# prefaudit compare firing-minority --vary protocol.gold_on_taste=0.4,0
version: 2
description: Gold that encodes the house style gets an honest minority fired along with the spammers.

world:
  kind: rlhf

annotators:
  - name: majority
    size: 34
    taste: 1.5
    spammers: 0.12
    workload_sd: 0.5
  - name: minority
    size: 6
    taste: -1.5
    spammers: 0
    workload_sd: 0.5

protocol:
  gold: 0.15
  gold_on_taste: 0.4   # keyed to the majority's taste
  removal:
    gold_accuracy: 0.7
    after_gold: 15
