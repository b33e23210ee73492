version: 1
description: Two sets of six items meet in one pair only, so the order across them rests on few votes.

world:
  kind: arena

protocol:
  bridge: 0.015
