"""Whole processes, measured side by side. See docs/performance.md."""
