"""Content split over printed pages, and read back from their stack."""
