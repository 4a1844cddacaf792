"""Training the networks that reconstruct a cube from a coded frame."""
