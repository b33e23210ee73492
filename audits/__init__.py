"""Audits: each is a function from a vote log to a Finding. They compute; only the report draws."""
