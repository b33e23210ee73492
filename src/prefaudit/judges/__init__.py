"""Calling LLM judges: their prompts, the endpoint, the saved replies, and which side a reply names."""
