"""From rows and parameters to fitted prototypes: defaults, starts and drivers."""
