"""From episodes to what each sink is owed. No I/O and no clock."""
