"""Tells people, once, when Argo CD or Flux stops converging on Git."""

__version__ = "0.1.0"
