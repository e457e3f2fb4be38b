"""Verdicts, and the judges that give them."""
