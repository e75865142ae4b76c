"""Expressions: graphs of operations, each of which knows its exact value on signals."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, reduce
from numbers import Real
from typing import Any

import numpy as np

from spikevsa import checks
from spikevsa.algebras import Algebra, UnsupportedError, vectors
from spikevsa.algebras.maps import Chain
from spikevsa.algebras.symbolic import Symbolic
from spikevsa.networks.adapter import Space, Symbols
from spikevsa.networks.bundle import bundled
from spikevsa.networks.choice import Choice
from spikevsa.text import shorten

HIGHEST_POWER = 32  # Of a vector that arrives at run time; each step is one more binding.
_WIDEST_SUM = 16  # Sums of sums merge up to this many terms; without end, ``x + x`` would double.
_ALWAYS_NEURONS = ("input", "cleanup", "memory")


class Expression(Symbolic):
    """A vector, or a number, that depends on named inputs.

    ``a * b`` binds, ``a * ~b`` and ``a / b`` unbind, ``a + b`` and ``a - b`` are plain sums,
    ``2 * a`` scales, ``a ** 2`` is a power and ``a @ b`` the dot product. The other operand may be
    a symbol's name or a vector. An algebra's own methods also take expressions.

    Its ``function`` is never a lambda or a closure, so that it can be pickled.
    """

    def __init__(
        self,
        op: str,
        args: Iterable["Expression"],
        function: Callable[..., np.ndarray],
        order: int,
        **options: Any,
    ) -> None:
        self.op, self.args, self.function, self.options = op, tuple(args), function, options
        self.order = order  # The tensor order, which only TPR changes; 0 for a number.
        spaces = [arg.space for arg in self.args if arg.space is not None]
        self.space: Any = next(
            (s for s in spaces if not isinstance(s, Algebra)), next(iter(spaces), None)
        )
        if len(algebras := {Symbols(space).algebra for space in spaces}) > 1:
            raise ValueError(f"cannot mix {' and '.join(sorted(map(str, algebras)))} in {op}")
        self.label: str = shorten(f"{op}({', '.join(arg.label for arg in self.args[:9])})", 36)
        self.is_named = False
        self.value: np.ndarray | None = None  # The signal, if it never changes.
        if op not in _ALWAYS_NEURONS and all(arg.value is not None for arg in self.args):
            self.value = vectors.finite(function(*(arg.value for arg in self.args)), "result")

    @property
    def algebra(self) -> Algebra:
        """The algebra of the vectors in the expression."""
        if self.space is None:
            raise ValueError(f"{self.label} is a plain number, where a vector is needed")
        return Symbols(self.space).algebra

    @property
    def size(self) -> int:
        """The length of the signal."""
        return self.algebra.signal_size(self.order) if self.order else 1

    def __repr__(self) -> str:
        return f"<Expression {self.label}>"

    def refresh(self) -> None:
        """Take in the symbols that were added to a vocabulary since this was written."""

    def named(self, label: str) -> "Expression":
        """Give this stage a label, for reports and for Nengo GUI, and return it."""
        self.label, self.is_named = shorten(label, 36), True
        return self

    def cleanup(
        self,
        vocab: Space | None = None,
        mapping: Mapping[str, Any] | Iterable[str] | None = None,
        forced: bool = False,
        **options: Any,
    ) -> "Expression":
        """The nearest symbol of ``vocab``, by default the expression's own. See `Cleanup`."""
        return _CleanedUp(self, self.space if vocab is None else vocab, mapping, forced, options)

    def memory(self, load: Any, clear: Any = 0) -> "Expression":
        """This vector when ``load`` was last 1, or zero since ``clear`` was. See `Memory`."""
        _vectors(self)
        return Expression("memory", [self, _number(load), _number(clear)], _remember, self.order)

    def apply(self, operation: str, owner: Any, *args: Any, **options: Any) -> "Expression":
        return _OPERATIONS[operation](owner, *args, **options)

    def __add__(self, other: Any) -> "Expression":
        if isinstance(other, Real) and other == 0:  # Lets the built-in ``sum`` start.
            return self
        return _add(self, _operand(self.space, other))

    __radd__ = __add__

    def __neg__(self) -> "Expression":
        return _scale(self, -1.0)

    def __sub__(self, other: Any) -> "Expression":
        return self + -_operand(self.space, other)

    def __rsub__(self, other: Any) -> "Expression":
        return -self + other

    def __mul__(self, other: Any) -> "Expression":
        return _multiply(self, _operand(self.space, other))

    def __rmul__(self, other: Any) -> "Expression":
        return _multiply(_operand(self.space, other), self)

    def __truediv__(self, other: Any) -> "Expression":
        other = _operand(self.space, other)
        if other.order:
            return _unbind(other.space, self, other)
        if other.value is None or not other.value.all():
            raise ValueError(f"cannot divide by {other.label}")
        return _scale(self, 1 / other.value.item())

    def __rtruediv__(self, other: Any) -> "Expression":
        return _operand(self.space, other) / self

    def __invert__(self) -> "Expression":
        return _inverse(self.space, self)

    def __pow__(self, exponent: Any) -> "Expression":
        return _power(self.space, self, exponent)

    def __matmul__(self, other: Any) -> "Expression":
        return _dot(self.space, self, other)

    __rmatmul__ = __matmul__


class Input(Expression):
    """A vector that arrives at run time, on a port of this name.

    ``examples`` are names or vectors like those that will arrive. The neurons' ranges are set from
    them; by default, from the vocabulary's symbols or from random atoms. ``order`` is for TPR.
    """

    def __init__(self, name: str, space: Space, examples: Any = None, order: int = 1) -> None:
        if not isinstance(name, str):
            raise TypeError(f"an input's name must be a string, not {name!r:.60}")
        super().__init__("input", [], np.asarray, order)
        self.name, self.label, self.space = name, shorten(name), space
        checks.count(self.size, "the size")
        self.examples = None if examples is None else np.atleast_2d(self.signals(examples))

    def signals(self, values: Any) -> np.ndarray:
        """One or many names or vectors, as signals."""
        if isinstance(values, str):
            return Symbols(self.space).signal(values)
        if isinstance(values, list | tuple) and any(isinstance(value, str) for value in values):
            return np.array([self.signals(value) for value in values])
        signals = vectors.as_vectors(
            self.algebra.to_signal(values), self.size, f"input {self.name!r}"
        )
        if signals.ndim > 2 or not len(signals):
            raise ValueError(f"the input {self.name!r} takes one vector or a stack of them")
        return signals


class Number(Input):
    """A number that arrives at run time: a memory's control, or an exponent in a given range."""

    def __init__(self, name: str, low: float | None = None, high: float | None = None) -> None:
        if (low is None) != (high is None):
            raise ValueError(f"the range of {name!r} needs both low and high")
        examples = None if low is None or high is None else np.linspace(low, high, 16)
        super().__init__(name, None, examples, order=0)

    def signals(self, values: Any) -> np.ndarray:
        if np.ndim(values) > 1 or not np.size(values):
            raise ValueError(f"the input {self.name!r} takes one number or a list of them")
        return vectors.as_vectors(np.asarray(values)[..., None], 1, f"input {self.name!r}")


class Symbol(Expression):
    """A constant: a name in a vocabulary, or a vector."""

    def __init__(self, symbol: Any, space: Space) -> None:
        symbols = Symbols(space)
        signal, size = symbols.signal(symbol), symbols.algebra.signal_size
        order = next(n for n in range(1, 64) if size(n) == len(signal))
        super().__init__("symbol", [], partial(np.asarray, signal), order)
        self.space, self.label = space, shorten(symbol) if isinstance(symbol, str) else "constant"


class _CleanedUp(Expression):
    """A clean-up. Without a mapping, it chooses among all that its vocabulary has when built."""

    def __init__(
        self, cue: Expression, vocab: Space, mapping: Any, forced: bool, options: dict[str, Any]
    ) -> None:
        if (Symbols(vocab).algebra, 1) != (cue.algebra, cue.order):
            raise ValueError(f"{cue.label} is not a vector like this vocabulary's")
        super().__init__("cleanup", [cue], np.asarray, 1, vocab=vocab)
        output_vocab = options.get("output_vocab")
        self.space = vocab if output_vocab is None else output_vocab
        self._forced, self._is_mapped = forced, mapping is not None
        self._settings: dict[str, Any] = {  # They may be read more than once.
            name: list(value) if isinstance(value, Iterator) else value
            for name, value in options.items()
        }
        self._count: int | None = None  # The vocabulary's symbols, when the twin was made.
        may_fill_later = not isinstance(vocab, Algebra) and not len(vocab)
        if self._is_mapped or not may_fill_later:
            self._make_twin(mapping)

    def refresh(self) -> None:
        if not self._is_mapped and self._count != len(self.options["vocab"]):
            self._make_twin(None)

    def _make_twin(self, mapping: Any) -> None:
        vocab = self.options["vocab"]
        choice = Choice(vocab, mapping, self._forced, **self._settings)
        width = choice.values.shape[1]
        if width not in (1, choice.outputs.algebra.size):
            raise ValueError("in a circuit, a clean-up maps to vectors or to single numbers")
        self.function, self.options = choice, {"vocab": vocab, "twin": choice}
        self.order, self._count = int(width > 1), Symbols(vocab).count


def ordered(outputs: Iterable[Expression]) -> list[Expression]:
    """The outputs and all that they depend on, each after its operands."""
    done: dict[Expression, None] = {}
    pending = [(output, False) for output in reversed(list(outputs))]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            done[node] = None
        elif node not in done:
            pending += [(node, True), *((arg, False) for arg in reversed(node.args))]
    return list(done)


def constant(number: float) -> Expression:
    """A number as an expression."""
    result = Expression("symbol", [], partial(np.array, [number], float), 0)
    result.label = f"{number:g}"
    return result


def _operand(space: Any, x: Any) -> Expression:
    if isinstance(x, Expression):
        return x
    return constant(float(x)) if isinstance(x, Real) else Symbol(x, space)


def _number(x: Any) -> Expression:
    if not (isinstance(x, Real) or (isinstance(x, Expression) and not x.order)):
        raise ValueError(f"expected a number or an sv.Number, not {x!r:.60}")
    return _operand(None, x)


def _vectors(*operands: Any, space: Any = None, alike: bool = False) -> list[Expression]:
    """Operands as vector expressions; names are looked up where the expressions' symbols are."""
    known = [x.space for x in operands if isinstance(x, Expression) and x.order]
    if space is not None and known and Symbols(space).algebra != Symbols(known[0]).algebra:
        raise ValueError(f"cannot mix {Symbols(space).algebra} and {Symbols(known[0]).algebra}")
    result = [_operand(known[0] if known else space, x) for x in operands]
    for x in result:
        if not x.order:
            raise ValueError(f"{x.label} is a plain number, where a vector is needed")
        if alike and x.order != result[0].order:
            raise ValueError(f"{x.label} and {result[0].label} have different tensor orders")
    return result


def _on_signals(algebra: Algebra, method: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    return partial(_call_on_signals, algebra, method)


def _call_on_signals(algebra: Algebra, method: Any, *signals: np.ndarray) -> np.ndarray:
    return algebra.to_signal(method(*map(algebra.from_signal, signals)))


def _total(*signals: np.ndarray) -> np.ndarray:
    return reduce(np.add, signals)


def _dot_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return vectors.dot(a, b)[..., None]


def _raised(algebra: Algebra, base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    return algebra.to_signal(algebra.power(algebra.from_signal(base), exponent[..., 0]))


def _add(*terms: Expression) -> Expression:
    if any(term.order for term in terms):
        _vectors(*terms, alike=True)
    flat = [x for t in terms for x in (t.args if t.op == "sum" and not t.is_named else [t])]
    return Expression("sum", flat if len(flat) <= _WIDEST_SUM else terms, _total, terms[0].order)


def _scale(x: Expression, factor: float) -> Expression:
    return Expression("scale", [x], partial(np.multiply, factor), x.order, factor=factor)


def _multiply(a: Expression, b: Expression) -> Expression:
    for x, factor in ((a, b), (b, a)):
        if not factor.order and factor.value is not None:
            return _scale(x, factor.value.item())
    if not (a.order and b.order):
        raise UnsupportedError("a circuit scales only by constants")
    if b.op == "inverse":
        return _unbind(a.space, a, b.args[0])
    return _bind(a.space, a, b)


def _bind(space: Any, value: Any, key: Any) -> Expression:
    value, key = _vectors(value, key, space=space)
    algebra = value.algebra
    grows = algebra.signal_size(2) > algebra.size
    order = value.order + key.order if grows else 1
    return Expression("bind", [value, key], _on_signals(algebra, algebra.bind), order)


def _unbind(
    space: Any, bound: Any, key: Any, exact: bool = False, op: str = "unbind"
) -> Expression:
    bound, key = _vectors(bound, key, space=space)
    algebra = bound.algebra
    if exact and key.value is None:
        raise UnsupportedError("in a circuit, only a constant key has an exact inverse")
    if exact:
        return _bind(space, bound, algebra.inverse(algebra.from_signal(key.value), exact=True))
    function = _on_signals(algebra, getattr(algebra, op))
    function(np.ones(bound.size), np.ones(key.size))  # The algebra's own error, if it has one.
    return Expression(op, [bound, key], function, max(1, bound.order - key.order))


def _inverse(space: Any, key: Any, exact: bool = False) -> Expression:
    (key,) = _vectors(key, space=space)
    if exact and key.value is None:
        raise UnsupportedError("in a circuit, only a constant key has an exact inverse")
    function = _on_signals(key.algebra, partial(key.algebra.inverse, exact=exact))
    return Expression("exact inverse" if exact else "inverse", [key], function, key.order)


def _bundle(space: Any, vectors: Any, normalize: bool = True) -> Expression:
    if isinstance(vectors, Expression):
        raise ValueError("bundle takes a list of vectors, not a single one")
    parts = _vectors(*vectors, space=space, alike=True)
    if not normalize:
        return _add(*parts)
    return Expression("bundle", parts, partial(bundled, parts[0].algebra), parts[0].order)


def _remove(space: Any, bundle: Any, item: Any, normalized: bool = True) -> Expression:
    if normalized:
        raise UnsupportedError("a circuit removes only from plain sums; pass normalized=False")
    whole, part = _vectors(bundle, item, space=space)
    return whole - part


def _dot(space: Any, a: Any, b: Any) -> Expression:
    parts = _vectors(a, b, space=space, alike=True)
    return Expression("dot", parts, _dot_product, 0)


def _similarity(space: Any, a: Any, b: Any) -> Expression:
    parts = _vectors(a, b, space=space)
    return _dot(space, *(Expression("unit", [x], vectors.unit, x.order) for x in parts))


def _braid(space: Any, x: Any, times: int = 1, which: int = 0) -> Expression:
    (x,) = _vectors(x, space=space)
    return Expression("braid", [x], Chain(x.algebra.braiding(times, which, x.order)), x.order)


def _power(space: Any, x: Any, exponent: Any) -> Expression:
    (x,), exponent = _vectors(x, space=space), _number(exponent)
    algebra = x.algebra
    if x.value is not None:
        return Expression("power", [x, exponent], partial(_raised, algebra), 1)
    times = np.nan if exponent.value is None else exponent.value.item()
    if times not in range(-HIGHEST_POWER, HIGHEST_POWER + 1):
        raise UnsupportedError(
            f"{x.label} arrives at run time, so its exponent must be a constant whole number "
            f"from -{HIGHEST_POWER} to {HIGHEST_POWER}"
        )
    identity = algebra.power(algebra.random(seed=0, unitary=True), 0)
    if not times:
        return Symbol(identity, x.space)
    factor = x if times > 0 else ~x
    return reduce(partial(_bind, space), [factor] * int(abs(times)))


def _remember(signals: np.ndarray, load: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """A memory's content at the end of each of a sequence of trials."""
    signals, load, clear = np.broadcast_arrays(*np.atleast_2d(signals, load > 0.5, clear > 0.5))
    steps = np.arange(len(signals))
    last = np.maximum.accumulate(np.where((load | clear)[:, 0], steps, -1))
    return signals[last] * (load[last] & (last >= 0)[:, None])


_OPERATIONS: dict[str, Callable[..., Expression]] = {
    "bind": _bind,
    "unbind": _unbind,
    "recover_key": lambda space, bound, value: _unbind(space, bound, value, op="recover_key"),
    "inverse": _inverse,
    "bundle": _bundle,
    "remove": _remove,
    "similarity": _similarity,
    "dot": _dot,
    "braid": _braid,
    "power": _power,
    "nearest": lambda vocab, noisy: noisy.cleanup(vocab, forced=True),
}
