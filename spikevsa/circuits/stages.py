"""Decides how each operation of an expression is done: by linear maps, or by a scaled module."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from spikevsa import algebras
from spikevsa.algebras import UnsupportedError
from spikevsa.algebras.forms import Product, Selection, Thinning
from spikevsa.algebras.maps import Chain, picking, scaling
from spikevsa.circuits.expression import Expression
from spikevsa.networks import Bind, Bundle, Cleanup, Memory, Power, Similarity, Unbind
from spikevsa.networks.module import Budget, Module
from spikevsa.vocabulary import Vocabulary

Values = dict[Expression, np.ndarray]  # Typical signals of each node, one row an example.


@dataclass
class Linear:
    """A sum of linear maps of operands, which needs no neurons."""

    terms: list[tuple[Expression, Chain]]


@dataclass
class Neural:
    """A module. Operands reach its ports times their gains, and its output is scaled back."""

    kind: type[Module]
    arguments: dict[str, Any]
    operands: list[tuple[Expression, float]]
    delay: float  # Seconds until the output has settled, once the operands have.
    gain: float = 1.0

    @cached_property
    def budget(self) -> Budget:
        """The default and the least number of neurons."""
        return self.kind.neuron_budget(**self.arguments)


def plan_stage(node: Expression, values: Values) -> Linear | Neural:
    """The way to compute a node that is neither an input nor a constant."""
    first = node.args[0]
    match node.op:
        case "sum" | "scale":
            factor = Chain(scaling(node.size, node.options.get("factor", 1.0)))
            return Linear([(arg, factor) for arg in node.args])
        case "braid":
            return Linear([(first, Chain(node.function))])
        case "inverse":
            return Linear([(first, _signed_permutation(node))])
        case "bind" | "unbind" | "recover_key":
            return _binding(node, values)
        case "dot":
            return _dot(node, values)
        case "bundle" | "unit":
            space = node.algebra if node.op == "bundle" else algebras.algebra("hrr", node.size)
            length = _length(np.sum([values[arg] for arg in node.args], axis=0))
            arguments = {"space": space, "n_inputs": len(node.args), "length": length}
            order = node.order if node.op == "bundle" else 1
            return Neural(Bundle, arguments | {"order": order}, [(x, 1.0) for x in node.args], 0.03)
        case "cleanup":
            return Neural(Cleanup, node.options, [(first, 1 / _length(values[first]))], 0.045)
        case "memory":
            arguments = {
                "space": node.algebra,
                "order": node.order,
                "length": _length(values[first]),
            }
            return Neural(Memory, arguments, [(arg, 1.0) for arg in node.args], 4 * Memory.TIME)
    exponents = values[node.args[1]]
    arguments = {"space": node.algebra, "base": node.algebra.from_signal(values[first][0])}
    arguments |= {"low": exponents.min() - 0.1, "high": exponents.max() + 0.1}
    return Neural(Power, arguments, [(node.args[1], 1.0)], 0.01)


def _length(signals: np.ndarray) -> float:
    """The usual length of signals that are not zero, or more if some are far longer."""
    lengths = np.linalg.norm(signals, axis=-1)
    lengths = lengths[lengths > 1e-9]
    return float(max(np.sqrt(np.mean(lengths**2)), lengths.max() / 2)) if lengths.size else 1.0


def _binding(node: Expression, values: Values) -> Linear | Neural:
    algebra, (left, right) = node.algebra, node.args
    if right.order != (left.order - 1 if node.op == "recover_key" and left.order > 1 else 1):
        raise UnsupportedError(f"in a circuit, the key in {node.label} must have tensor order 1")
    order = left.order if node.op == "bind" else max(left.order, 2)
    forms = {"bind": algebra.binding_form, "unbind": algebra.unbinding_form}
    form = forms.get(node.op, algebra.recovery_form)(order)
    is_bilinear = isinstance(form, Product) and not form.divides
    if right.value is not None and not isinstance(form, Thinning):
        return Linear([(left, form.with_key(right.value))])
    if left.value is not None and isinstance(form, Product) and is_bilinear:
        return Linear([(right, form.swapped().with_key(left.value))])

    a = 1.0 if isinstance(form, Thinning) else _length(values[left])
    b = _length(values[right]) if is_bilinear else 1.0
    arguments: dict[str, Any] = {"space": algebra, "order": order, "wide": False}
    arguments["examples"] = values[left] / a, values[right] / b
    if node.op == "recover_key":
        arguments["recover_key"] = True
    if isinstance(form, Selection):
        keys = algebra.from_signal(np.unique(values[right][values[right].any(axis=1)], axis=0))
        arguments["space"] = Vocabulary(algebra, {f"key {i}": key for i, key in enumerate(keys)})
    kind, delay = Bind if node.op == "bind" else Unbind, 0.06 if algebra.clean_keys else 0.01
    return Neural(kind, arguments, [(left, 1 / a), (right, 1 / b)], delay, a * b)


def _dot(node: Expression, values: Values) -> Linear | Neural:
    for changing, fixed in (node.args, node.args[::-1]):
        if fixed.value is not None:
            return Linear([(changing, Chain(fixed.value[None]))])
    operands = [(arg, 1 / _length(values[arg])) for arg in node.args]
    arguments = {"space": node.algebra, "order": node.args[0].order, "wide": False}
    return Neural(Similarity, arguments, operands, 0.01, 1 / (operands[0][1] * operands[1][1]))


def _signed_permutation(node: Expression) -> Chain:
    """Every inverse that is linear only reorders elements and changes signs."""
    places = np.arange(1.0, node.size + 1)
    images = node.function(places)
    if not np.allclose(np.sort(np.abs(images)), places):
        raise UnsupportedError(f"{node.algebra.name}'s inverse is not linear; unbind instead")
    return Chain(picking(np.abs(images).round().astype(int) - 1, node.size, np.sign(images)))
