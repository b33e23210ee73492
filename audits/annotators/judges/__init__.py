"""The `judges` audit: each LLM judge beside the people, or else the other judges."""
