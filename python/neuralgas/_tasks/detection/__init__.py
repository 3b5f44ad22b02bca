"""Alarms for rows and for the frames of a series."""
