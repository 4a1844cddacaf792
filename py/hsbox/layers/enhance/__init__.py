"""Networks that sharpen a scanned picture, or split it into two overlapping layers."""
