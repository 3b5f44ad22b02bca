"""Completes the public docstrings with the text that they share."""
