"""The estimators of sequences and trees."""
