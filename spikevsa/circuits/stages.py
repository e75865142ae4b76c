"""Decides how each operation of an expression is done: by linear maps, or by a scaled module."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from spikevsa import algebras
from spikevsa.algebras import UnsupportedError
from spikevsa.algebras.forms import Form, Product, Selection, Thinning
from spikevsa.algebras.maps import Chain, picking, scaling
from spikevsa.circuits.expression import Expression, ordered
from spikevsa.networks import Bind, Bundle, Cleanup, Memory, Power, Similarity, Unbind
from spikevsa.networks.adapter import Symbols
from spikevsa.networks.module import Budget, Module
from spikevsa.vocabulary import Vocabulary

Values = dict[Expression, np.ndarray]  # Typical signals of each node, one row an example.
_KEYED, _SOURCES = ("bind", "unbind", "recover_key"), ("input", "cleanup")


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


def check_keys(nodes: Iterable[Expression]) -> None:
    """Refuse a run-time key that the algebra's neurons cannot take. No value is needed."""
    for node in nodes:
        if node.op not in _KEYED or (key := node.args[1]).value is not None:
            continue
        parts = _run_time_parts(key)
        cure = f"Clean {key.label} up first, or regroup the expression"
        sources = [part for part in parts if part.op in _SOURCES]
        if node.algebra.clean_keys and (len(sources) > 1 or not all(x.order for x in sources)):
            raise UnsupportedError(
                f"in {node.label}, a {node.algebra.name} key selects among known maps, so it must "
                f"come from a single input or clean-up. {cure}"
            )
        is_sum = any(part.op in ("sum", "bundle") and part.order for part in parts)
        form = _form(node)[0] if is_sum else None  # It can be large, so it is made only if needed.
        if isinstance(form, Product) and form.divides:
            raise UnsupportedError(
                f"in {node.label}, {node.algebra.name} divides by a sum, whose elements can come "
                f"nearer to zero than neurons can invert. {cure}"
            )


def _changing(node: Expression) -> list[Expression]:
    """The distinct operands that decide which values a node can take."""
    operands = node.args[:1] if node.op == "memory" else node.args
    return [arg for arg in dict.fromkeys(operands) if arg.value is None]


def _run_time_parts(key: Expression) -> list[Expression]:
    """A key and what it is computed from, back to the inputs and clean-ups, each after those."""
    parts, pending = {key}, [key]
    while pending:
        if (part := pending.pop()).op not in _SOURCES:
            pending += set(_changing(part)) - parts
            parts.update(_changing(part))
    return [node for node in ordered([key]) if node in parts]


def _every_key(key: Expression, values: Values) -> np.ndarray:
    """The signals that a key can take: one for each of its source's, not just the examples'."""
    possible: Values = {}
    for part in _run_time_parts(key):
        if part.op == "input":
            possible[part] = values[part]
        elif part.op == "cleanup":
            possible[part] = part.function(Symbols(part.options["vocab"]).signals)
        elif part.op == "memory":
            possible[part] = possible.get(part.args[0], values[part.args[0]])
        else:
            possible[part] = part.function(*(possible.get(arg, arg.value) for arg in part.args))
    return possible[key]


def _form(node: Expression) -> tuple[Form, int]:
    """A keyed operation's form, and the tensor order that its module takes."""
    algebra, left = node.algebra, node.args[0]
    order = left.order if node.op == "bind" else max(left.order, 2)
    forms = {"bind": algebra.binding_form, "unbind": algebra.unbinding_form}
    return forms.get(node.op, algebra.recovery_form)(order), order


def _binding(node: Expression, values: Values) -> Linear | Neural:
    algebra, (left, right) = node.algebra, node.args
    if right.order != (left.order - 1 if node.op == "recover_key" and left.order > 1 else 1):
        raise UnsupportedError(f"in a circuit, the key in {node.label} must have tensor order 1")
    form, order = _form(node)
    is_bilinear = isinstance(form, Product) and not form.divides
    if right.value is not None and not isinstance(form, Thinning):
        return Linear([(left, form.with_key(right.value))])
    if left.value is not None and isinstance(form, Product) and is_bilinear:
        return Linear([(right, form.swapped().with_key(left.value))])

    a = 1.0 if isinstance(form, Thinning) else _length(values[left])
    b = _length(values[right]) if isinstance(form, Product) else 1.0
    arguments: dict[str, Any] = {"space": algebra, "order": order, "wide": False}
    arguments["examples"] = values[left] / a, values[right] / b
    if node.op == "recover_key":
        arguments["recover_key"] = True
    if isinstance(form, Selection):
        signals = _every_key(right, values)
        keys = algebra.from_signal(np.unique(signals[signals.any(axis=1)], axis=0))
        arguments["space"] = Vocabulary(algebra, {f"key {i}": key for i, key in enumerate(keys)})
    kind, delay = Bind if node.op == "bind" else Unbind, 0.06 if algebra.clean_keys else 0.01
    gain = a * b if is_bilinear else a / b
    return Neural(kind, arguments, [(left, 1 / a), (right, 1 / b)], delay, gain)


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
