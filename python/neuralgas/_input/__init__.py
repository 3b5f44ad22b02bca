"""The one way in: from what users pass to ``Rows``, and from answers back to their form."""
