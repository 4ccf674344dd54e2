"""What a configuration may hold, and how a mistake in it is worded."""
