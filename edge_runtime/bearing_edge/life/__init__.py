"""How long a damaged bearing has left."""
