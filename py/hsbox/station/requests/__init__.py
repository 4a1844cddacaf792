"""What clients may ask the station to do."""
