"""The estimators of the published algorithms."""
