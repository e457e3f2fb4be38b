"""Critics, which say what went wrong and how sure they are, and the ensemble that weighs them."""
