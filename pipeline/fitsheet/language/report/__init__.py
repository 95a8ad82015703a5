"""The sentences of the report, one subject to a module. They claim association, never cause."""
