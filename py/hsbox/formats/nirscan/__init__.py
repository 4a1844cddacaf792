"""The NIRscan Nano's binary configs and scans, and their decoding."""
