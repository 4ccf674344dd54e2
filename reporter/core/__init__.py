"""Decisions as pure functions: no network, no files, no clock."""
