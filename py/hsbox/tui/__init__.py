"""The full-screen interface. It is one more client of the station: it parses, calls and shows."""
