"""Cron expressions and a scheduler loop."""
