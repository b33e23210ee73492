"""Guidelines in prose, tried with LLM judges as the panel."""
