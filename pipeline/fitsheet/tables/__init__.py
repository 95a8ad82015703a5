"""The tables that stages hand to one another."""
