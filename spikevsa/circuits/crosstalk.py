"""What each stage would hold if the algebra had no cross-talk."""

from typing import Any

import numpy as np

from spikevsa import capacity
from spikevsa.algebras import Algebra, vectors
from spikevsa.circuits.expression import Expression, ordered
from spikevsa.circuits.stages import Values
from spikevsa.networks.adapter import Symbols


def ideal_values(nodes: list[Expression], exact: Values) -> Values:
    """Evaluate the expression again, keeping only the meant part of everything that is read out.

    An unbinding means the values bound to its key upstream. Where there are none, it means the
    nearest symbol if that is nearer than chance. A clean-up's cue always means the nearest symbol.
    """
    choices: dict[Expression, Any] = {
        node.args[0]: node.function for node in nodes if node.op == "cleanup"
    }
    ideal: Values = {}
    for node in nodes:
        ideal[node] = exact[node]
        if any(ideal[arg] is not exact[arg] for arg in node.args):
            ideal[node] = node.function(*(ideal[arg] for arg in node.args))
        if node.op != "unbind" and node not in choices:
            continue
        meant = _bound_to_key(node, ideal) if node.op == "unbind" else np.zeros_like(exact[node])
        if not (known := meant.any(axis=1, keepdims=True)).all() and node.order == 1:
            meant = np.where(known, meant, _symbols_in(ideal[node], node, choices.get(node)))
        ideal[node] = along(ideal[node], meant)
    return ideal


def _symbols_in(signals: np.ndarray, node: Expression, choice: Any) -> np.ndarray:
    if choice is None:
        return plausible(signals, node.algebra, Symbols(node.space).signals)
    if choice.multiple:
        return choice.select(signals) @ choice.directions
    return nearest(signals, choice.directions)


def plausible(signals: np.ndarray, algebra: Algebra, symbols: np.ndarray) -> np.ndarray:
    """The direction of the nearest symbol to each signal; zero if that could be chance."""
    best = nearest(signals, vectors.unit(symbols))
    level = capacity.chance_level(algebra, max(len(symbols), 1), 1e-4)
    return best * (vectors.cosine(signals, best) > level)[:, None]


def nearest(signals: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The nearest direction to each signal; the signal itself if there is none."""
    if not len(directions):
        return signals
    return directions[[np.argmax(directions @ signal) for signal in signals]]


def along(signals: np.ndarray, meant: np.ndarray) -> np.ndarray:
    """The part of each signal along what was meant; all of it where nothing was."""
    direction = vectors.unit(meant)
    part = direction * vectors.dot(signals, direction)[:, None]
    return np.where(meant.any(axis=1, keepdims=True), part, signals)


def _bound_to_key(node: Expression, ideal: Values) -> np.ndarray:
    meant, key = np.zeros_like(ideal[node]), ideal[node.args[1]]
    upstream = ordered([node.args[0]])
    if any(each.op == "memory" for each in upstream):  # What was bound in this trial may be new.
        return meant
    for pair in (each.args for each in upstream if each.op == "bind"):
        for value, other in (pair, pair[::-1])[: 1 + node.algebra.commutative]:
            if (value.size, other.size) == (node.size, key.shape[1]):
                meant += ideal[value] * (vectors.cosine(ideal[other], key) > 0.99)[:, None]
    return meant
