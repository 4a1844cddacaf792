"""Offline training; the one place that imports PyTorch."""
