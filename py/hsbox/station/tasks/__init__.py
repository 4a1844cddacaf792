"""How the station carries out each request."""
