"""The config: its schema and its reader."""

from fitsheet.config.schema import Config

__all__ = ["Config"]
