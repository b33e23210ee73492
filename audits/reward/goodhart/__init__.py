"""What optimising against a reward model does: its curves, the biases that it exploits, and the verdict."""
