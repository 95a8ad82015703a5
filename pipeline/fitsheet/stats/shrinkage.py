"""Empirical Bayes for many small regressions: the mixed model of Laird and Ware (1982), from each group's sums.

A group's p coefficients are normal about a mean, with covariance S. That mean has q parts: the p coefficients, and how
a group's level goes with its own mean of each x. Without the latter, a link between groups would leak into the slopes
within them (Mundlak, 1978). y and the columns are taken to have a spread of about one.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from fitsheet.stats.algebra import Floats, Ints, dot, inverse, project

# benchmarks/pooling.py measures the errors and the coverage that these give.
_AWAY_FROM_ZERO = 1  # Groups' worth. It keeps a few groups from passing for identical (Chung and others, 2015).
_WIDEST_SPREAD = 1e4  # Where the groups say nothing of S, it settles here, and they keep their own coefficients.
_VAGUE_MEAN = 1e8
_MOST_ROUNDS, _SETTLED = 200, 1e-3
_SURPRISE = 0.01  # A group that would be this rare among the others borrows only until it is not.
_WIDEST_FACTOR, _HALVINGS = 1e16, 24
_LEAST_SCATTER_DF, _MOST_SCATTER_DF = 1, 20
_LEAST_VARIANCE = 1e-24
_UPPER_QUARTILE = 0.75


@dataclass(frozen=True)
class Regressions:
    """Each group's rows, reduced to `observed` = `design` @ coefficients + independent errors of one variance."""

    design: Floats
    """(G, p, p), upper triangular. What the rows cannot tell is a row of zeros."""
    observed: Floats
    rank: Ints
    rss: Floats
    df: Ints
    linked: Ints
    """The columns whose group means may go with the group's level, which is column 0."""

    @cached_property
    def to_expected(self) -> Floats:
        """(G, p, q): turns the mean's parts into what is expected of each group's coefficients."""
        groups, p, _ = self.design.shape
        links = np.zeros((groups, p, len(self.linked)))
        links[:, 0] = self.design[:, 0, self.linked] / self.design[:, 0, :1]
        return np.concatenate([np.broadcast_to(np.eye(p), (groups, p, p)), links], axis=2)


@dataclass(frozen=True)
class Scatter:
    """What the groups' error variances have in common, and how many rows' worth that is (Smyth, 2004)."""

    variance: float
    df: float

    def of(self, groups: Regressions) -> Floats:
        """(G,). It is never less than a group's own rows plainly show."""
        blended = (self.df * self.variance + groups.rss) / (self.df + groups.df)
        least = groups.rss / special.chdtri(np.maximum(groups.df, 1), _SURPRISE)
        return np.asarray(np.maximum(np.maximum(blended, least), _LEAST_VARIANCE))


@dataclass(frozen=True)
class Population:
    mean: Floats
    """(q,)."""
    mean_covariance: Floats
    spread: Floats
    """(p, p): S."""
    spread_covariance: Floats
    """(p, p, p, p): that of the errors in S."""
    scatter: Scatter
    df: float
    """How well S is known."""

    def of_columns(self, kept: Ints, linked: Ints) -> "Population":
        """For groups in which the other columns are zero. `linked` are places among all the columns."""
        parts = np.append(kept, len(self.spread) + np.flatnonzero(np.isin(linked, kept)))
        return replace(
            self,
            mean=self.mean[parts],
            mean_covariance=self.mean_covariance[np.ix_(parts, parts)],
            spread=self.spread[np.ix_(kept, kept)],
            spread_covariance=self.spread_covariance[np.ix_(kept, kept, kept, kept)],
        )


@dataclass(frozen=True)
class Posterior:
    estimate: Floats
    """(G, p)."""
    gain: Floats
    """(G, p, p): what the estimate gains for each unit of `observed`."""
    variance: Floats
    """(G,): of a row's error."""
    borrowed_covariance: Floats
    """(G, p, p): of the part of the estimate's error that is not the noise in its own rows."""
    shared: Floats
    """(G, p, q): what it takes from q independent errors, of variance one, that all the groups share."""


def learn_scatter(groups: Regressions) -> Scatter:
    """By the moments of the log variances. Some groups must have scatter."""
    has_scatter = (groups.df > 0) & (groups.rss > 0)
    half_df, count = groups.df[has_scatter] / 2, int(has_scatter.sum())
    logs = np.log(groups.rss[has_scatter] / 2) - special.digamma(half_df)
    noise = special.zeta(2, half_df)
    weights = 1 / (noise + np.var(logs))
    centre = np.average(logs, weights=weights)
    excess = np.average((logs - centre) ** 2 * count / max(count - 1, 1) - noise, weights=weights)
    # A few groups cannot show that their variances agree, and have only so many rows to lend.
    choices = np.geomspace(min(_MOST_SCATTER_DF, 2 * count, half_df.sum()), _LEAST_SCATTER_DF)
    df = float(np.interp(excess, special.zeta(2, choices / 2), choices))
    return Scatter(float(np.exp(centre + special.digamma(df / 2)) / (df / 2)), df)


def learn_population(groups: Regressions) -> Population:
    """By restricted likelihood with a weak Wishart prior on S, in the steps of Zhou, Hu, Zhou and Lange (2019)."""
    scatter, design = learn_scatter(groups), groups.design
    variance, fixed = scatter.of(groups), design @ groups.to_expected
    count, p, q = fixed.shape
    spread = np.eye(p)
    for _ in range(_MOST_ROUNDS):
        precision = inverse(_total_covariance(design, spread, variance))
        weighted = precision @ fixed
        mean_covariance = inverse((fixed.mT @ weighted).sum(axis=0) + np.eye(q) / _VAGUE_MEAN)
        mean = mean_covariance @ project(weighted.mT, groups.observed).sum(axis=0)
        pulls = project(design.mT @ precision, groups.observed - fixed @ mean)
        spent = design.mT @ weighted
        information = design.mT @ precision @ design - spent @ mean_covariance @ spent.mT
        before = spread
        spread = _geometric_step(
            information.sum(axis=0) + np.eye(p) / _WIDEST_SPREAD,
            spread @ pulls.T @ pulls @ spread + _AWAY_FROM_ZERO * spread,
        )
        if np.abs(np.diag(spread) / np.diag(before) - 1).max() < _SETTLED:
            break
    return Population(mean, mean_covariance, spread, _doubt_of(spread, information), scatter, count - 1)


def with_common_error(population: Population, groups: Regressions, shares: Floats, *, has_level: bool) -> Population:
    """Its mean also errs by these (p,) shares of the variance that noise gives a usual group's own coefficients."""
    within, p = groups.design.copy(), len(shares)
    if has_level:
        within[:, 0, 1:] = 0
    information = within.mT @ within / population.scatter.of(groups)[:, None, None]
    usual = inverse(information[groups.df > 0].mean(axis=0) + np.eye(p) / _VAGUE_MEAN)
    covariance = population.mean_covariance.copy()
    covariance[:p, :p] += usual * np.sqrt(np.outer(shares, shares))
    return replace(population, mean_covariance=covariance)


def posterior(groups: Regressions, population: Population) -> Posterior:
    """Its errors count those of the mean and of S too (Kass and Steffey, 1989)."""
    design = groups.design
    count, p, _ = design.shape
    expected = groups.to_expected @ population.mean
    gap = groups.observed - project(design, expected)
    spread, variance = _widened(groups, population, gap)
    weighted = design.mT @ inverse(_total_covariance(design, spread, variance))
    gain, pulls = spread @ weighted, project(weighted, gap)
    pairs = (pulls[:, :, None] * pulls[:, None]).reshape(count, -1)
    of_spread = (pairs @ population.spread_covariance.transpose(1, 3, 0, 2).reshape(p * p, -1)).reshape(count, p, p)
    lent = np.eye(p) - gain @ design
    shared = lent @ groups.to_expected @ _power(population.mean_covariance, 0.5)
    covariance = lent @ (spread + of_spread) @ lent.mT + shared @ shared.mT
    return Posterior(expected + project(gain, gap), gain, variance, covariance, shared)


def _total_covariance(design: Floats, spread: Floats, variance: Floats) -> Floats:
    """(G, p, p): of `observed`."""
    return np.asarray(design @ spread @ design.mT + variance[:, None, None] * np.eye(design.shape[1]))


def _geometric_step(information: Floats, squares: Floats) -> Floats:
    """The S for which S `information` S = `squares`."""
    root = _power(information, 0.5)
    inverse_root = _power(information, -0.5)
    return np.asarray(inverse_root @ _power(root @ squares @ root, 0.5) @ inverse_root)


def _power(matrix: Floats, exponent: float) -> Floats:
    """Of a matrix that is positive definite but for rounding."""
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors * np.maximum(values, np.finfo(np.float64).eps * values[-1]) ** exponent @ vectors.T)


def _doubt_of(spread: Floats, information: Floats) -> Floats:
    """The inverse of Fisher's information on S. It is found where S is the identity, which keeps its digits."""
    p, root = len(spread), _power(spread, 0.5)
    relative = (root @ information @ root).reshape(-1, p * p)
    fisher = (relative.T @ relative).reshape(p, p, p, p).transpose(0, 2, 1, 3).reshape(p * p, -1)
    back = np.kron(root, root)
    doubt = (back @ inverse(fisher + _AWAY_FROM_ZERO * np.eye(p * p)) @ back).reshape(p, p, p, p)
    return np.asarray(doubt + doubt.transpose(1, 0, 2, 3))


def _widened(groups: Regressions, population: Population, gap: Floats) -> tuple[Floats, Floats]:
    """Each group's S and error variance, by the least factor that makes its gap from what is expected no surprise.

    The gap may be noise too, but only as far as the group's own scatter leaves room for more.
    """
    variance = population.scatter.of(groups)
    room = np.where(groups.df > 0, groups.rss / special.chdtri(np.maximum(groups.df, 1), _UPPER_QUARTILE), np.inf)
    room = np.maximum(room, variance)
    lengths, directions = np.linalg.eigh(np.nan_to_num(groups.design @ population.spread @ groups.design.mT))
    lengths, squares = np.maximum(lengths, 0), project(directions.mT, gap) ** 2
    limit = special.chdtri(groups.rank, _SURPRISE)
    low, high = np.ones(len(gap)), np.full(len(gap), _WIDEST_FACTOR)
    for _ in range(_HALVINGS):
        factor = np.sqrt(low * high)
        variances = factor[:, None] * lengths + np.minimum(factor * variance, room)[:, None]
        is_surprise = dot(squares, 1 / variances) > limit
        low, high = np.where(is_surprise, factor, low), np.where(is_surprise, high, factor)
    return low[:, None, None] * population.spread, np.minimum(low * variance, room)
