"""Opens files, databases and frames as tables of cells."""
