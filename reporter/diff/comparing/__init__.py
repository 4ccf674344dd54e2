"""From a manifest and a live object to their differences."""
