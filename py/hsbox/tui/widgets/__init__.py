"""Widgets that use only what the Linux console can draw."""
