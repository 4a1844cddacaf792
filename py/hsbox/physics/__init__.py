"""The cube, and the models that instruments, simulator and training share."""
