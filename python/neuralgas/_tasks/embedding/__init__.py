"""Rows in the plane or in space."""
