"""The active-set search, which grows a set of nodes until the rest of the graph is proved idle."""

from itertools import compress, groupby

import numpy as np

from crudecast.arrays import Floats
from crudecast.errors import InputError
from crudecast.learners.hierarchy import graph
from crudecast.learners.hierarchy.certificate import Certifier
from crudecast.learners.hierarchy.fit import HierarchyFit
from crudecast.learners.hierarchy.graph import Node
from crudecast.learners.hierarchy.kernels import NodeKernels
from crudecast.learners.hierarchy.reduced import ReducedProblem
from crudecast.learners.hierarchy.settings import HierarchySettings
from crudecast.learners.scaling import check_rows, standardise

DEFAULTS = HierarchySettings()
# Below this, what rounding drops from the kernels could matter, and the gap would prove nothing.
_LEAST_PENALTY = 1e-10
_NODES_A_ROUND = 20
# A warm start drops a node once its share is below this and its bound is well short of entering.
_IDLE_SHARE = 1e-4
_NEARLY_ENTERING = 0.7


def fit_hierarchy(
    x: Floats,
    y: Floats,
    penalty: float,
    settings: HierarchySettings = DEFAULTS,
    *,
    start: HierarchyFit | None = None,
) -> HierarchyFit:
    """Fit a hierarchy of kernels. Check ``certified`` on the result.

    Args:
        x: Inputs in any units, shaped (rows, inputs). Constant ones are left out of the graph.
        y: Targets in any unit, shaped (rows,).
        penalty: The weight of the squared norm, for standardised inputs and target.
        settings: The kernels and the limits of the search.
        start: A fit of the same inputs on nearby rows or a nearby penalty. It saves time, and
            moves the result only within the tolerance.
    """
    return Window(x, y, settings).fit(penalty, start)


class Window:
    """Standardised training rows, with the work that fits at different penalties share."""

    def __init__(self, x: Floats, y: Floats, settings: HierarchySettings) -> None:
        check_rows(x, y)
        self.settings = settings
        self.x, self.centre, self.scale = standardise(x)
        self.y, self.y_centre, self.y_scale = standardise(y)
        self.inputs: list[int] = np.flatnonzero(self.x.any(axis=0)).tolist()
        self.certifier = Certifier(self.x, self.inputs, settings)

    def fit(self, penalty: float, start: HierarchyFit | None) -> HierarchyFit:
        """Alternate between solving on the active nodes and adding those that the proof needs."""
        if not _LEAST_PENALTY <= penalty < np.inf:
            raise InputError(
                f"The penalty is {penalty}. Give a finite number of at least {_LEAST_PENALTY}."
            )
        settings, allowed = self.settings, self.settings.tolerance / 2
        nodes, shares = self._starting_nodes(start)
        factors: list[Floats] = []
        while True:
            count = len(nodes)
            factors += self._factors(nodes[len(factors) :], penalty)
            degrees = graph.as_degrees(nodes, self.x.shape[1])
            ancestry = graph.ancestry(degrees)
            costs = graph.node_costs(nodes, settings)
            problem = ReducedProblem(factors, ancestry, costs, self.y, penalty)
            shares = np.pad(shares / shares.sum(), (0, count - len(shares)))
            point = problem.solve(0.99 * shares + 0.01 / count, allowed / 2)

            # The gap takes its energies from the whole kernels, so it also covers what the
            # truncated factors leave out.
            sources = graph.sources(nodes, self.inputs, settings.top_degree)
            energies, bounds = self.certifier.measure(nodes + sources, point.alpha)
            gains, _ = problem.gains(point, energies[:count])
            images = problem.images(point)
            level = float(point.zeta @ images @ point.alpha)
            gap = penalty / 2 * max(bounds[count:].max(initial=gains.max()) - level, 0)

            entering = _entering(
                energies[count:] / graph.node_costs(sources, settings) ** 2,
                bounds[count:],
                level + 2 * allowed / penalty,
            )[: settings.max_nodes - count]
            if not entering:
                break
            nodes = nodes + sorted((sources[place] for place in entering), key=len)
            shares = point.shares

        busy = (point.shares > _IDLE_SHARE) | (bounds[:count] > _NEARLY_ENTERING * level)
        offsets = [factor.mean(axis=1) @ (factor @ point.alpha) for factor in factors]
        return HierarchyFit(
            penalty=float(penalty),
            objective=point.objective,
            gap=float(gap),
            certified=bool(gap <= allowed),
            nodes=degrees,
            importance=point.zeta * np.sqrt((images**2).mean(axis=1)),
            shares=point.shares,
            needed=ancestry @ busy,
            zeta=point.zeta,
            alpha=point.alpha * self.y_scale,
            intercept=float(self.y_centre - self.y_scale * (point.zeta @ offsets)),
            x=self.x,
            centre=self.centre,
            scale=self.scale,
            settings=settings,
        )

    def _starting_nodes(self, start: HierarchyFit | None) -> tuple[list[Node], Floats]:
        if start is None:
            return [()], np.ones(1)
        if start.nodes.shape[1] != self.x.shape[1]:
            raise InputError(
                f"The warm start has {start.nodes.shape[1]} inputs and the rows have "
                f"{self.x.shape[1]}. Start from a fit of the same inputs, or from none."
            )
        highest = self.settings.top_degree * self.x.any(axis=0)
        kept = start.needed & (start.nodes <= highest).all(axis=1)
        kept &= kept.cumsum() <= self.settings.max_nodes
        return list(compress(graph.as_nodes(start.nodes), kept)), start.shares[kept]

    def _factors(self, nodes: list[Node], penalty: float) -> list[Floats]:
        """Factor each kernel just finely enough that the rest cannot hold the gap open.

        A part with trace t adds about penalty t |alpha|^2 / (2 d^2) to the gap at most, and
        |alpha|^2 is at most 1 / (rows penalty^2).
        """
        rows, inputs = self.x.shape
        factors = []
        # Nodes of one depth have like ranks, so little is wasted by factoring them together.
        for _, alike in groupby(nodes, key=len):
            group = list(alike)
            slack = self.settings.tolerance / 4 * rows * penalty
            kernels = NodeKernels(graph.as_degrees(group, inputs), self.x, self.settings)
            factors += kernels.factors(slack * graph.node_costs(group, self.settings) ** 2)
        return factors


def _entering(necessary: Floats, sufficient: Floats, threshold: float) -> list[int]:
    """Pick the sources that must be used or, failing those, the ones that block the proof."""
    scores = necessary if (necessary > threshold).any() else sufficient
    worst = np.argsort(-scores, kind="stable")[:_NODES_A_ROUND]
    return worst[scores[worst] > threshold].tolist()
