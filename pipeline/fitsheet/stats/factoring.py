"""QR for many small designs at once. It keeps the digits that squaring them into X'X would lose on collinear data."""

import numpy as np

from fitsheet.stats.algebra import Flags, Floats, dot, project, remainder, row_blocks

_BLOCK = 8  # Columns. A wide design is then read once for each block, and not for each column.
# Where its own block explains more of a column, the rounding left by the earlier blocks is no longer small beside it.
_LITTLE_LEFT = 0.1


def orthonormalise(columns: Floats, wanted: Flags, least: Floats) -> tuple[Floats, Flags]:
    """Turn (G, p, N) columns into Q in place. Gives R, and the columns that add more than the `least` length.

    Any other becomes a zero column of Q, with a one on the diagonal of R.
    """
    groups, p, _ = columns.shape
    factor, is_new = np.zeros((groups, p, p)), wanted.copy()
    for j in range(p):
        start = j - j % _BLOCK
        if j and j == start:
            _clear_block(columns, factor, start)
        column = columns[:, j]
        if j > start:
            column, factor[:, start:j, j] = remainder(columns[:, start:j], column)
        size = np.sqrt(dot(column, column))
        if start and (size < _LITTLE_LEFT * np.linalg.norm(factor[:, start:j, j], axis=1)).any():
            column, again = remainder(columns[:, :j], column)
            factor[:, :j, j] += again
            size = np.sqrt(dot(column, column))
        is_new[:, j] &= ~(size <= least[:, j])
        factor[:, j, j] = np.where(is_new[:, j], size, 1)
        np.multiply(column, np.where(is_new[:, j], 1 / size, 0)[:, None], out=columns[:, j])
    return factor, is_new


def _clear_block(columns: Floats, factor: Floats, start: int) -> None:
    """Takes the earlier columns out of a block of them at once.

    A second pass is needed only where the first took most of a column (Daniel, Gragg, Kaufman and Stewart, 1976).
    """
    earlier, block = columns[:, :start], slice(start, start + _BLOCK)
    for _ in range(2):
        inside = earlier @ columns[:, block].mT
        for rows in row_blocks(earlier):
            columns[:, block, rows] -= inside.mT @ earlier[:, :, rows]
        factor[:, :start, block] += inside
        if (dot(columns[:, block], columns[:, block]) >= dot(inside.mT, inside.mT)).all():
            break


def invert_upper(factor: Floats) -> Floats:
    inverted = np.zeros_like(factor)
    for j in range(factor.shape[1]):
        inverted[:, j, j] = 1 / factor[:, j, j]
        inverted[:, :j, j] = -project(inverted[:, :j, :j], factor[:, :j, j]) * inverted[:, j, j, None]
    return inverted
