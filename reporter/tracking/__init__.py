"""From findings to episodes. No I/O and no clock."""
