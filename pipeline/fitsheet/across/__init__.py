"""What only all the groups together can tell."""
