"""Charts. A function lists a chart's axes and layers, `layout` sizes them, and `specification` makes that Altair."""
