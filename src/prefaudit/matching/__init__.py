"""Which prompts and pairs are the same, or nearly so, found without comparing all with all."""
