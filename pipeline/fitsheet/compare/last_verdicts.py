"""The previous run's verdicts, for the checks to keep where a finding is near its limit."""

import numpy as np
import polars as pl

from fitsheet.compare.settings import Stored, with_group_ids
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.lessons import VERDICTS, LastVerdicts


def last_verdicts(groups: pl.DataFrame, config: Stored, dataset: Dataset) -> LastVerdicts:
    """`groups` and `config` are those of a stored run of the same model."""
    groups = with_group_ids(groups, config, dataset.study, dataset.labels).drop_nulls(["group_id", "verdict"])
    ids, names = groups["group_id"].to_numpy(), groups["verdict_check"].fill_null("")
    checks = tuple(names.unique().sort())
    verdicts, reasons = np.full((2, dataset.labels.height), -1, np.int8)
    verdicts[ids] = groups["verdict"].cast(pl.Enum(VERDICTS)).to_physical().to_numpy()
    reasons[ids] = names.cast(pl.Enum(checks)).to_physical().to_numpy()
    return LastVerdicts(verdicts.tobytes(), reasons.tobytes(), checks)
