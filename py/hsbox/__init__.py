"""hsbox sees what eyes cannot."""
