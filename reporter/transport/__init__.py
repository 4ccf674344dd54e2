"""Connections, deadlines, retries and AWS."""
