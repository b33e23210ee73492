"""From a pilot log to a scenario that behaves like it."""
