"""How deep the scanner sees into a material: measured, or looked up."""
