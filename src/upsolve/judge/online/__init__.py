"""Judging on a contest site, through a real browser."""
