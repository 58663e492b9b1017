"""Hierarchical kernel learning (Bach 2008, arXiv 0909.0844), on plain arrays.

A node w gives each input i a degree w_i, and has the kernel k_w = prod_i k_{i, w_i}, where
k_{i, 0} = 1. With v <= w meaning that v is an ancestor of w or w itself, a fit minimises

    (1 / 2n) |y - c - sum_w f_w|^2 + (penalty / 2) (sum_v d_v sqrt(sum_{w >= v} |f_w|^2))^2

over the whole graph, so a node can be used only together with all of its ancestors. The graph is
exponentially large: an active-set search visits a few nodes, and a duality gap bounds what all the
others could add.
"""

from crudecast.learners.hierarchy.fit import HierarchyFit
from crudecast.learners.hierarchy.search import fit_hierarchy
from crudecast.learners.hierarchy.settings import HierarchySettings
from crudecast.learners.hierarchy.tuning import choose_penalty

__all__ = ["HierarchyFit", "HierarchySettings", "choose_penalty", "fit_hierarchy"]
