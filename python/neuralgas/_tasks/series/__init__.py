"""Features and classes of whole time series."""
