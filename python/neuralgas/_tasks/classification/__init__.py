"""Classes of rows and of the items of any model."""
