"""Models of items that are known only by their dissimilarities."""
