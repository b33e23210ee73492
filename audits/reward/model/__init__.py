"""The user's reward models: how well each predicts the votes, and what it relies on."""
