"""What the API server knows about each field: its type, list keys and default."""
