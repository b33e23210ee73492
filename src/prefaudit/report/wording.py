"""Words that the page and the terminal share."""

VERDICT_WORDS = {"flag": "Flag", "inconclusive": "Inconclusive", "not_measurable": "Not measurable", "clear": "Clear"}
"""In the order in which findings are shown."""
