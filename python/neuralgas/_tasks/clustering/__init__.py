"""Clusters from the prototypes of any model."""
