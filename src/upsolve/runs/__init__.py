"""Applying one configuration to a set of problems: planning, working, resuming and replaying."""
