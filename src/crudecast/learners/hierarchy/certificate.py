"""Bounds on what a node, and everything below it, could add to a fit.

Both are quadratic forms in alpha of a product with one matrix for each input:

    energy  s_t = alpha' K_t alpha
    bound   S_t = sum_{w >= t} s_w / (sum_{t <= v <= w} d_v)^2 = alpha' (prod_i B_{i, t_i}) alpha
            B_{i, j} = sum_{l >= j} K_{i, l} / (beta^j + ... + beta^l)^2

where beta is the depth cost. So a sum over exponentially many descendants takes one pass over the
pairs of rows. The pass goes tile by tile, so its memory is bounded whatever the rows.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from crudecast.arrays import Floats, Ints
from crudecast.learners.hierarchy.graph import Node
from crudecast.learners.hierarchy.kernels import NodeKernels
from crudecast.learners.hierarchy.settings import HierarchySettings

# The side of a tile of pairs: small enough that the tiles of all inputs stay in the cache.
_TILE = 64
# Tiles do not depend on alpha, so about this many of their values are kept between passes.
_KEPT_VALUES = 2_000_000


class Certifier:
    """Holds the base kernels of standardised rows ``x``, factored to rounding error.

    Only the given ``inputs`` belong to the graph.
    """

    def __init__(self, x: Floats, inputs: Sequence[int], settings: HierarchySettings) -> None:
        top, columns = settings.top_degree, x.shape[1]
        singles: Ints = np.concatenate(
            [degree * np.eye(columns, dtype=np.int64) for degree in range(1, top + 1)]
        )
        factors = NodeKernels(singles, x, settings).factors(0.0)
        self.factors = np.zeros((top * columns, max(map(len, factors)), len(x)))
        for place, factor in enumerate(factors):
            if place % columns in inputs:
                self.factors[place, : len(factor)] = factor
        powers = float(settings.depth_cost) ** np.arange(top + 1)
        paths = np.triu(np.tile(powers, (top + 1, 1))).cumsum(axis=1)
        self.mixing = np.divide(1, paths**2, out=np.zeros_like(paths), where=paths > 0)
        self.top, self.columns = top, columns
        self._kept = list(self._tiles()) if len(factors) * len(x) ** 2 <= _KEPT_VALUES else []

    def measure(self, nodes: Sequence[Node], alpha: Floats) -> tuple[Floats, Floats]:
        """Give the energy and the bound of each node; both are zero for the root.

        Args:
            nodes: An ancestor-closed set, with the root first and parents before children.
            alpha: Row weights that sum to zero, so that raw kernels serve for centred ones.
        """
        stems: dict[Node, int] = {(): 0}
        places = {}
        for node in nodes[1:]:
            column, degree = node[-1], node.count(node[-1])
            stem = node[:-degree]  # The node without its last input.
            stems.setdefault(stem, len(stems))
            places[node] = (stems[stem], (degree - 1) * self.columns + column)
        recipe = [places[stem] for stem in stems if stem]

        totals = np.zeros((2, len(stems), len(self.factors)))
        for down, across, kernels, everything, ratios in self._kept or self._tiles():
            pairs = np.outer(alpha[down], alpha[across]).ravel() * (1 if across is down else 2)
            totals[0] += _extend(pairs, kernels, recipe)
            totals[1] += _extend(pairs * everything, ratios, recipe)
        energies, bounds = np.zeros((2, len(nodes)))
        for place, (row, base) in enumerate(places.values(), start=1):
            energies[place], bounds[place] = totals[:, row, base]
        return energies, bounds

    def _tiles(self) -> Iterator[tuple[slice, slice, Floats, Floats, Floats]]:
        """Give each tile's rows and columns, its base kernels, and their ``_descendants``."""
        tiles = [slice(start, start + _TILE) for start in range(0, self.factors.shape[2], _TILE)]
        for place, down in enumerate(tiles):
            for across in tiles[place:]:
                kernels = self.factors[:, :, down].swapaxes(1, 2) @ self.factors[:, :, across]
                kernels = kernels.reshape(len(kernels), -1)
                yield down, across, kernels, *self._descendants(kernels)

    def _descendants(self, kernels: Floats) -> tuple[Floats, Floats]:
        """Give prod_i B_{i, 0}, and each B_{i, j} / B_{i, 0}, laid out like ``kernels``."""
        mixed = self.mixing[:, 1:] @ kernels.reshape(self.top, -1)
        unused = mixed[0]
        unused += 1
        # A polynomial's B_{i, 0} can vanish. It cancels from the product, so any tiny value serves.
        unused[unused == 0] = 1e-30
        mixed[1:] /= unused
        return unused.reshape(self.columns, -1).prod(axis=0), mixed[1:].reshape(kernels.shape)


def _extend(start: Floats, bases: Floats, recipe: Sequence[tuple[int, int]]) -> Floats:
    """Sum start * stem * base over the pairs, for every stem and base: (stems, bases).

    ``recipe`` builds each stem after the root from an earlier stem and one base.
    """
    stems = np.empty((len(recipe) + 1, len(start)))
    stems[0] = start
    for place, (earlier, base) in enumerate(recipe, start=1):
        np.multiply(stems[earlier], bases[base], out=stems[place])
    return stems @ bases.T
