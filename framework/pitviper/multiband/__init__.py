"""Two cameras as one: pairing, health and registration."""
