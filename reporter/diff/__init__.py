"""The manifest diff. Nothing on the scheduled run's path imports it."""
