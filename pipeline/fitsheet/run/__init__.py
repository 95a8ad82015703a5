"""Calls the stages in order; see `stages.run_config`. Workers import from here, so this file imports nothing."""
