"""Annotators whose work changed during the campaign, for the audits `annotators` and `controls`."""
