"""What a log could have revealed: its own design, voted on again by simulated annotators with known faults."""
