"""The Python interface. Each function imports what it alone needs, so that the others start quickly."""
