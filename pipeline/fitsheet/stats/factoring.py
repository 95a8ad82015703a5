"""QR for many small designs at once. It keeps the digits that squaring them into X'X would lose on collinear data."""

import numpy as np

from fitsheet.stats.algebra import Flags, Floats, dot, project, remainder


def orthonormalise(columns: Floats, wanted: Flags, least: Floats) -> tuple[Floats, Flags]:
    """Turn (G, p, N) columns into Q in place. Gives R, and the columns that add more than the `least` length.

    Any other becomes a zero column of Q, with a one on the diagonal of R.
    """
    groups, p, _ = columns.shape
    factor, is_new = np.zeros((groups, p, p)), wanted.copy()
    for j in range(p):
        column = columns[:, j]
        if j:
            column, factor[:, :j, j] = remainder(columns[:, :j], column)
        size = np.sqrt(dot(column, column))
        is_new[:, j] &= ~(size <= least[:, j])
        factor[:, j, j] = np.where(is_new[:, j], size, 1)
        np.multiply(column, np.where(is_new[:, j], 1 / size, 0)[:, None], out=columns[:, j])
    return factor, is_new


def invert_upper(factor: Floats) -> Floats:
    inverted = np.zeros_like(factor)
    for j in range(factor.shape[1]):
        inverted[:, j, j] = 1 / factor[:, j, j]
        inverted[:, :j, j] = -project(inverted[:, :j, :j], factor[:, :j, j]) * inverted[:, j, j, None]
    return inverted
