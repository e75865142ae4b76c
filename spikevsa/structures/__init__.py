"""Data structures as single vectors.

Each is written against an algebra's operations alone, so any vector that it takes can also be a
circuit expression, and the result then runs in spikes. Superpositions are plain sums.
"""

from spikevsa.structures.collections import Function, Graph, LabelSets, Record, Set
from spikevsa.structures.numbers import Integers, Points
from spikevsa.structures.positions import AmbiguityError, List, Tree

__all__ = [
    "AmbiguityError", "Function", "Graph", "Integers", "LabelSets", "List", "Points", "Record",
    "Set", "Tree",
]  # fmt: skip
