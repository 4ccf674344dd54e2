"""Where objects come from: the Kubernetes API, or files that stand in for it."""
