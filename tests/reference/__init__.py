"""Slow, literal NumPy versions of the algorithms. They share no code with the package."""
