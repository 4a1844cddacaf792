"""The TI DLP NIRscan Nano spectrometer, over USB."""
