"""The modules that multiply two signals."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import nengo
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from spikevsa import checks
from spikevsa.algebras.forms import Form, Product, Selection, Thinning
from spikevsa.algebras.maps import Chain, picking, scaling
from spikevsa.algebras.vectors import as_vectors, dot
from spikevsa.networks import parts
from spikevsa.networks.adapter import Space
from spikevsa.networks.cleanup import Cleanup
from spikevsa.networks.module import SYNAPSE, Module, connect
from spikevsa.networks.reciprocal import NARROW_RECIPROCAL, WIDE_RECIPROCAL, reciprocals
from spikevsa.populations import targets
from spikevsa.populations.bank import Group


class Bind(Module):
    """Binds ``input_left``, the value, with ``input_right``, the key, into ``output``.

    Parameters
    ----------
    space
        An algebra, a `Vocabulary` or a ``nengo_spa.Vocabulary``. With a vocabulary, the neurons'
        ranges cover its vectors, however structured they are.
    n_neurons
        The most neurons that the whole module may use.
    key
        A constant key: a name or a vector. The module then has no ``input_right`` and, except in
        BSDC-CDT, is a linear map with no neurons.
    keys
        For MBAT and BSDC-S, the names that can arrive as keys. By default, the whole vocabulary.
    order
        For TPR, the tensor order of ``input_left``.
    examples
        A stack of signals for each input, for the ranges to cover in place of the vocabulary.
    wide
        Cover one operand of length 0.2 to 10, or two of 0.3 to 5. With fewer neurons than the
        default the range shrinks, to 0.3 to 4 for one operand at a third of them. ``wide=False``
        makes that third the default, and spends any more on accuracy for lengths near 1.
    """

    def __init__(
        self,
        space: Space,
        n_neurons: int | None = None,
        seed: int | None = None,
        *,
        key: Any = None,
        keys: Iterable[str] | None = None,
        order: int | None = None,
        examples: Sequence[np.ndarray] | None = None,
        wide: bool = True,
        **network: Any,
    ) -> None:
        super().__init__(space, seed, **network)
        form, orders = self._form(order)
        self._key = None if key is None else self._symbols.signal(key)
        with self:
            self.input_left = self._port("input_left", orders[0])
            self.output = self._port("output", orders[2])
            if self._key is None:
                right = self.input_right = self._port("input_right", orders[1])
            elif isinstance(form, Thinning):
                right = nengo.Node(self._key, label="key")
            else:
                self.exact(np.zeros(self.input_left.size_in))  # Refuses a key that cannot divide.
                connect(self.input_left, self.output, form.with_key(self._key))
                return
            if isinstance(form, Product):
                self._multiply(form, right, n_neurons, examples, wide)
            elif isinstance(form, Selection):
                names = list(self._symbols.names if keys is None else keys)
                self._select(form, names, n_neurons, wide)
            else:
                self._thin(form, right, n_neurons)

    def _form(self, order: int | None) -> tuple[Form, tuple[int, int, int]]:
        """The form, and the tensor orders of the two inputs and the output."""
        order = checks.count(1 if order is None else order, "order")
        return self.algebra.binding_form(order), (order, 1, order + 1)

    def _operation(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.algebra.bind(left, right)

    def exact(self, left: ArrayLike, right: ArrayLike | None = None) -> np.ndarray:
        """The twin: the output signal for these input signals."""
        key = self._key if right is None else right
        if key is None:
            raise TypeError("without a constant key, the twin needs both inputs")
        decode = self.algebra.from_signal
        return self.algebra.to_signal(self._operation(decode(left), decode(key)))

    def _multiply(
        self, form: Product, right: nengo.Node, n_neurons: int | None, examples: Any, wide: bool
    ) -> None:
        products = form.left.shape[0]
        usual = parts.PER_WIDE_PRODUCT if wide else parts.PER_PRODUCT
        least, inverting = parts.LEAST_PER_PRODUCT, WIDE_RECIPROCAL if wide else NARROW_RECIPROCAL
        if form.divides:
            usual, least = usual + inverting, least + 2
        budget = self._budget(n_neurons, usual * products, least * products)
        if examples is None:
            signals = self._symbols.signals
            examples = [
                signals[: len(signals) * (side.shape[1] == signals.shape[1])]
                for side in (form.left, form.right)
            ]
        if form.divides:
            each = max(2, budget * inverting // (usual * products))
            divisors = nengo.Node(size_in=products, label="divisors")
            connect(right, divisors, form.right)
            right, budget = reciprocals(self, divisors, each), budget - each * products
            form, examples = replace(form, right=Chain(scaling(products))), examples[:1]
        span = parts.affordable_span(budget / products) if wide else targets.NARROW
        if span.longest > targets.NARROW.longest:
            form = parts.for_unit_length(form)
        parts.multiply(self, form, (self.input_left, right, self.output), budget, examples, span)

    def _select(self, form: Selection, names: list[str], n_neurons: int | None, wide: bool) -> None:
        """Clean the key up, and open the copy of the value that leads through that key's map."""
        if not names:
            raise ValueError(
                f"a {self.algebra.name} key selects a map, so pass a vocabulary of keys"
            )
        size, count = self.algebra.size, len(names)
        choosing = Cleanup.neuron_budget(self.vocab, names, forced=True).default
        fixed = choosing + parts.CLOSERS * count
        budget = self._budget(n_neurons, fixed + 64 * count * size, fixed + 4 * count * size)
        checks.memory(count * size * 3000, f"selecting among {count:,} keys")
        maps = [form.with_key(self._symbols.signal(name)) for name in names]
        probe = np.cos(np.arange(size) ** 2)
        seen: dict[bytes, str] = {}
        for name, chain in zip(names, maps, strict=True):
            if (other := seen.setdefault(chain(probe).tobytes(), name)) != name:
                raise ValueError(
                    f"the keys {other!r} and {name!r} select the same map; leave one out of keys=,"
                    " or take the keys from one call of the algebra's random()"
                )
        chooser = Cleanup(self.vocab, names, forced=True, label="key")
        nengo.Connection(self.input_right, chooser.input, synapse=None)
        opening = nengo.Node(size_in=count, label="selected")
        nengo.Connection(chooser.chosen, opening, synapse=SYNAPSE)
        lengths = (0.2, 10.0) if wide else (0.5, 2.0)
        entrance, exit_ = parts.gate(self, opening, size, budget - choosing, lengths)
        gain = 1 / self.algebra.scale if self.algebra.scale != 1 else np.sqrt(size)
        connect(self.input_left, entrance, picking(np.tile(np.arange(size), count), size, gain))
        *early, last = zip(*(chain.stages for chain in maps), strict=True)
        joined = sparse.hstack(last) if sparse.issparse(last[0]) else np.hstack(last)
        connect(exit_, self.output, *map(sparse.block_diag, early), joined / gain)

    def _thin(self, form: Thinning, right: nengo.Node, n_neurons: int | None) -> None:
        size = self.algebra.size
        each = self._budget(n_neurons, 96 * size, 6 * size) // (3 * size)
        reach = 2 * max(2, form.context.getnnz(axis=1).max())
        either = self._bank("or", Group(targets.switch(0.25, 0.7, reach), 2 * size, each))
        both = self._bank("and", Group(targets.switch(1.35, 1.7, 2.2), size, each))
        spread = sparse.vstack([sparse.eye(size), form.context]) / form.scale
        for port in (self.input_left, right):
            connect(port, either.input, spread)
        connect(either.output, both.input, sparse.hstack([sparse.eye(size)] * 2), synapse=SYNAPSE)
        nengo.Connection(both.output, self.output, transform=form.scale, synapse=None)


class Unbind(Bind):
    """Unbinds the key ``input_right`` from ``input_left``. The parameters are those of `Bind`.

    With ``recover_key``, ``input_right`` takes the value and the key comes out.
    """

    def __init__(
        self,
        space: Space,
        n_neurons: int | None = None,
        seed: int | None = None,
        *,
        recover_key: bool = False,
        **options: Any,
    ) -> None:
        self._recovers_key = recover_key
        super().__init__(space, n_neurons, seed, **options)

    def _form(self, order: int | None) -> tuple[Form, tuple[int, int, int]]:
        order = checks.count(2 if order is None else order, "order", least=2)
        if self._recovers_key:
            return self.algebra.recovery_form(order), (order, order - 1, 1)
        return self.algebra.unbinding_form(order), (order, 1, order - 1)

    def _operation(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (self.algebra.recover_key if self._recovers_key else self.algebra.unbind)(
            left, right
        )


class Similarity(Module):
    """Puts out the dot product of ``input_a`` and ``input_b``, which have the tensor ``order``.

    With ``wide``, it covers the lengths that `Bind` does. The sum over elements averages their
    noise away, so that takes no more neurons.
    """

    def __init__(
        self,
        space: Space,
        n_neurons: int | None = None,
        seed: int | None = None,
        *,
        order: int = 1,
        wide: bool = True,
        **network: Any,
    ) -> None:
        super().__init__(space, seed, **network)
        size = self.algebra.signal_size(order)
        budget = self._budget(n_neurons, max(200 * size, 2000), parts.LEAST_PER_PRODUCT * size)
        channels = parts.spreading(size)
        form = Product(channels, channels, Chain(np.full((1, size), 1 / size)))
        span = targets.NARROW._replace(longest=targets.WIDE.longest) if wide else targets.NARROW
        with self:
            self.input_a, self.input_b = self._port("input_a", order), self._port("input_b", order)
            self.output = self._port("output", numbers=1)
            ports = self.input_a, self.input_b, self.output
            parts.multiply(self, form, ports, budget, span=span)

    def exact(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        """The twin: the output, of shape (..., 1), for these input signals."""
        size = self.input_a.size_in
        return dot(as_vectors(a, size, "signal"), as_vectors(b, size, "signal"))[..., None]
