"""A labelling campaign in simpy: a scenario in, simulated votes and their truth out."""
