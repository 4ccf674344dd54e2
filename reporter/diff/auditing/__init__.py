"""From ignore rules to what is doubtful about them."""
