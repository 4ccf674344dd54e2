"""The allow-list, decoding and redaction."""
