"""The threads, processes and cluster behind `Workers`. They know nothing of what their tasks do."""
