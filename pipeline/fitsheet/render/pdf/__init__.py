"""The PDF: stretches of pages set side by side, then bound into one file."""
