"""Reading what is written inside a stack."""
