"""The words of a manager's brief: no statistics, config keys or file names."""
