"""`model.pool`: each group's line borrows from the other groups', the more so the less its own rows can tell."""
