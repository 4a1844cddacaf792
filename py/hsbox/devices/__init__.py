"""Drivers: each a protocol without I/O, and a thin layer on top."""
