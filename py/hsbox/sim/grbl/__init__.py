"""A virtual GRBL plotter, spoken to in bytes."""
