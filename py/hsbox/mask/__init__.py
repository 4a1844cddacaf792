"""The printed-mask camera."""
