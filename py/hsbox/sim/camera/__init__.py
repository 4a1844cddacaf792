"""The virtual mask camera: an optical bench, and a stand-in for Picamera2 that looks at it."""
