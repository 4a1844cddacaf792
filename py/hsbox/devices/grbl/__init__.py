"""A GRBL plotter: the wire protocol without I/O, a serial link, and the driver on top."""
