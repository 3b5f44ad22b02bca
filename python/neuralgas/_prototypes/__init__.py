"""Fitted prototypes, and the protocol through which tasks and plots use them."""
