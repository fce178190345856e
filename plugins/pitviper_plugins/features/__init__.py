"""Features describe regions."""
