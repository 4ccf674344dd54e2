"""Reports and messages."""
