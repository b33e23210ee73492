"""Questions that take many simulated campaigns, or several logs: compare and sweep."""
