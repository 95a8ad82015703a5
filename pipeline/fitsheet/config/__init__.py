"""The config: its schema and its reader."""

from fitsheet.config.editor import json_schema
from fitsheet.config.parsing import make_config, read_config
from fitsheet.config.schema import Config

__all__ = ["Config", "json_schema", "make_config", "read_config"]
