"""From differences to causes, fixes and the printed report."""
