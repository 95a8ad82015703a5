"""Rules that span the config's sections. Each message opens with the key to change."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fitsheet.config.model import ModelSettings

if TYPE_CHECKING:
    from fitsheet.config.schema import Config


def conflicts(config: "Config") -> Iterator[str]:
    model, predict = config.model, config.predict
    if model.time in model.responses:
        yield "`model.time` is also y; name the date column"
    for key in ("window", "as_of"):
        if getattr(config.data, key) and not model.time:
            yield f"`data.{key}` needs `model.time`; name the date column"
    if predict.horizon and set(model.x) != {model.time}:
        yield "`predict.horizon` needs `model.time` as the only x; give the other x values in `predict.at` or `path`"
    yield from _of_sums(config)
    if model.pool:
        yield from pooling_conflicts(model)
        if predict.horizon:
            yield "`model.pool` draws lines together, and `predict.horizon` forecasts each series alone; remove one"
    if predict.absent == "zero" and not model.time:
        yield "`predict.absent` needs `model.time`; name the date column"
    if config.report.split_by and config.report.split_by not in model.by:
        yield f"`report.split_by` must be one of `model.by` ({', '.join(model.by) or 'none is set'})"
    if config.deliver and config.deliver.mail and config.deliver.mail.recipients and not config.report.split_by:
        yield "`deliver.mail.recipients` needs `report.split_by`; list those who get the whole report under `to`"
    for index, point in enumerate(predict.at):
        if unknown := [name for name in point if name not in (*model.inputs, model.time)]:
            roles = f"an x ({', '.join(model.x)}), a control or the time"
            yield f"`predict.at.{index}` names {unknown[0]!r}, which is not {roles}"
        elif absent := [name for name in model.x if name not in point]:
            yield f"`predict.at.{index}` needs a value for {', '.join(absent)}"
    keys = [name for name in (*model.by, model.time, model.id) if name]
    for section, picks in (("exclude", config.exclude), ("acknowledge", config.acknowledge)):
        for index, pick in enumerate(picks):
            if not all(values and set(values) <= set(keys) for values in pick.rows):
                usable = ", ".join(keys) or "none is set, so set `model.id`"
                yield f"`{section}.{index}.rows` must give values of the by, time or id columns ({usable})"


def pooling_conflicts(model: ModelSettings) -> Iterator[str]:
    """Whether or not `pool` is set."""
    if not model.by:
        yield "`model.pool` needs groups to borrow from; set `model.by`"
    for key in ("season", "lags", "carryover", "intervention"):
        if getattr(model, key):
            yield f"`model.pool` cannot be used with `model.{key}`; remove one"
    if model.cluster:
        yield "`model.pool` takes a group's rows to be independent, and `model.cluster` says they are not; remove one"
    for name in (name for name, place in model.bend.items() if place == "auto"):
        yield f"`model.pool` needs one place for the bend in {name!r} in all groups; give it instead of `auto`"


def _of_sums(config: "Config") -> Iterator[str]:
    model, predict = config.model, config.predict
    if predict.totals and not (
        predict.horizon or predict.path or predict.scenarios or model.intervention or model.x[1:]
    ):
        yield "`predict.totals` has nothing to sum; set `predict.horizon` or `predict.path`"
    if predict.horizon and model.intervention:
        yield "`predict.horizon` would forecast from the baseline that ends at `model.intervention`; remove one"
    choices = [name for name in (*model.x, *model.controls) if name != model.time]
    for scenario, changes in predict.scenarios.items():
        for name in (name for name in changes if name not in choices):
            fix = f"choose from {', '.join(choices)}" if choices else "add one to the model"
            rule = "only an x or a control other than the time can change"
            yield f"`predict.scenarios.{scenario}` names {name!r}, but {rule}; {fix}"
