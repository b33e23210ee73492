"""Findings as a page, as JSON and as terminal text."""
