"""The protocol that buys the most for a budget, or reaches a target for the least."""
