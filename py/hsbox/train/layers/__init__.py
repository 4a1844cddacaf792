"""Training the two networks that enhance scans of paper stacks."""
