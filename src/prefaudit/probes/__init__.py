"""Scoring a log with a reward model, and with twins of its replies that show what the model responds to."""
