"""Frozen values that tell the core what a model is and how it trains."""
