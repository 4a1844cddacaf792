"""The one owner of the hardware."""
