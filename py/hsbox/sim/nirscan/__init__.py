"""The virtual NIRscan Nano."""
