"""A short way from arrays to results."""

import numpy as np
import polars as pl

import fitsheet


def regress(columns, *, predict=None, checks=None, **model):
    """Regress `y` on the columns named x..., by `g` and in the order of `t` if they are there.

    A two-dimensional array has one group in each row.
    """
    shape = np.broadcast_shapes(*(np.shape(values) for values in columns.values()))
    if len(shape) == 2:
        columns = {"g": np.arange(shape[0]).astype(str)[:, None], **columns}
        columns = {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
    frame = pl.DataFrame(columns, strict=False)
    roles = {"y": "y", "x": [name for name in frame.columns if name.startswith("x")]}
    roles |= {role: name for role, name in (("by", "g"), ("time", "t")) if name in frame.columns}
    return fitsheet.analyse(frame, model=roles | model, predict=predict or {}, checks=checks or {})


def months(count, start="2018-01"):
    return (np.datetime64(start) + np.arange(count)).astype("datetime64[D]")


def finding(result, check):
    return result.findings.filter(check=check).row(0, named=True)


def slope(result, term="x"):
    return result.coefficients.filter(term=term).row(0, named=True)


def flagged(result, flag="outlier"):
    return result.rows.filter(flag)["row"].to_list()


def warned_share(result, check):
    return (result.findings.filter(check=check)["level"] == "warning").mean()
