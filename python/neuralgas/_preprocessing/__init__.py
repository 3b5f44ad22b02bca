"""Transformers that prepare sequences."""
