"""Settings, their values, and how a mistake in one is worded."""
