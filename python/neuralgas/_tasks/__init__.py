"""The estimators that give answers, on top of any model."""
