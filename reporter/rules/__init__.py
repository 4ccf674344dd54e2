"""From an object to a finding. No I/O and no clock."""
