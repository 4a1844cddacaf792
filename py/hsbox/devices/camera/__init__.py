"""The camera: a small interface, the Picamera2 driver, and exposure control on top of either."""
