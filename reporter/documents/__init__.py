"""Reads YAML and JSON as people really save them. Errors give file and line, never content."""
