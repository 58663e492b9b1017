"""The kernels of nodes, and their low-rank factors.

A smooth kernel of one input has a numerical rank near ten whatever the number of rows, and one of
two inputs near thirty. Factors therefore stand in for every rows-by-rows matrix.
"""

import numpy as np
from scipy.special import binom

from crudecast.arrays import Floats, Ints
from crudecast.learners.hierarchy.settings import HierarchySettings


class NodeKernels:
    """The kernels between any points and the training rows, for several nodes at once.

    It gathers the nodes ``degrees`` (nodes, inputs) over the rows ``x`` (rows, inputs). Each node
    lists only the inputs that it uses, padded with degree 0 to one length.

    Attributes:
        settings: Names the base kernel.
        columns: The inputs of each node, shaped (nodes, order).
        degrees: Their degrees, shaped (nodes, order, 1).
        rows: Their standardised training values, shaped (nodes, order, rows).
    """

    def __init__(self, degrees: Ints, x: Floats, settings: HierarchySettings) -> None:
        order = np.count_nonzero(degrees, axis=1).max()
        self.settings = settings
        self.columns = np.argsort(degrees == 0, axis=1, kind="stable")[:, :order]
        self.degrees = np.take_along_axis(degrees, self.columns, axis=1)[..., None]
        self.rows = x.T[self.columns]

    def at(self, points: Floats) -> Floats:
        """Evaluate at points shaped (..., nodes, order, 1 or rows), giving (..., nodes, rows)."""
        bandwidth = self.settings.bandwidth
        if self.settings.kernel == "polynomial":
            powers = (bandwidth * points * self.rows) ** self.degrees
            return (binom(self.settings.degree, self.degrees) * powers).prod(axis=-2)
        distances = (points - self.rows) ** 2 * self.degrees
        if self.settings.kernel == "gaussian":
            return np.exp(-bandwidth * distances.sum(axis=-2))
        # k(x, z) - E k(x, U) E k(z, U) / E k(U, V), for independent standard normals U and V.
        spread = 1 + 2 * bandwidth
        means = np.exp(-bandwidth / spread * (points**2 + self.rows**2)) * self.degrees
        base = np.exp(-bandwidth * distances) - np.sqrt(1 + 4 * bandwidth) / spread * means
        return base.prod(axis=-2)

    def factors(self, slack: Floats | float) -> list[Floats]:
        """Factor each node's Gram matrix as F'F by pivoted Cholesky, with F shaped (rank, rows).

        What is left out is positive semi-definite, and has a trace of at most the node's ``slack``
        or else is lost in rounding. Every rank is at least 1.
        """
        count, _, rows = self.rows.shape
        each = np.arange(count)
        left = self.at(self.rows)
        rounding = 1e-14 * np.maximum(left.max(axis=1), 1)
        factors = np.zeros((count, min(rows, 16), rows))
        ranks = np.zeros(count, dtype=np.int64)
        for rank in range(rows):
            pivots = left.argmax(axis=1)
            largest = left[each, pivots]
            unfinished = (left.sum(axis=1) > slack) & (largest > rounding)
            if not unfinished.any():
                break
            if rank == factors.shape[1]:
                factors = np.concatenate([factors, np.zeros_like(factors)], axis=1)
            column = self.at(self.rows[each, :, pivots, None])
            column -= (factors[each, :rank, pivots][:, None] @ factors[:, :rank])[:, 0]
            column *= (unfinished / np.sqrt(np.maximum(largest, rounding)))[:, None]
            factors[:, rank] = column
            left -= column**2
            ranks += unfinished
        return [factor[: max(rank, 1)] for factor, rank in zip(factors, ranks, strict=True)]
