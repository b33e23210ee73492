"""The vote log: the one table that readers and the simulator write, and audits read."""
