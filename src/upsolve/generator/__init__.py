"""Asking a model for a program, and getting the program out of its reply."""
