"""What all modules share: ports, the neuron budget and the seeding rule."""

import hashlib
from collections.abc import Sequence
from typing import Any

import nengo
import nengo_spa as spa

from spikevsa import checks
from spikevsa.algebras.maps import Chain, Matrix
from spikevsa.networks.adapter import Space, Symbols
from spikevsa.populations.bank import Bank, Group, link

SYNAPSE = 0.005  # Between two layers of neurons inside a module.
_MAP_BYTES = 10_000  # For each dimension.


class _Atomic(type(spa.Network)):  # type: ignore[misc]
    """Takes a half-built module back out of its model if its constructor raises."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        siblings = nengo.Network.context[-1].networks if nengo.Network.context else []
        count = len(siblings)
        try:
            return super().__call__(*args, **kwargs)
        except BaseException:
            del siblings[count:]
            raise


class Module(spa.Network, metaclass=_Atomic):
    """A nengo-spa network whose neurons come from banks.

    Without a ``seed`` of its own, a module derives one from the nearest seeded network around it,
    from its type, space and label, and from how many modules just like it came before. Other
    additions to a model therefore leave its neurons as they were.
    """

    def __init__(self, space: Space, seed: int | None, **network: Any) -> None:
        self._symbols = Symbols(space)
        self.algebra = self._symbols.algebra
        size = self.algebra.size  # Sparse maps take memory too, before any neuron is added.
        checks.memory(_MAP_BYTES * size, f"a module of {size:,} dimensions")
        if seed is not None:
            seed = checks.count(seed, "the seed", least=0) % 2**31
        super().__init__(seed=seed, **network)
        self.vocab = self._symbols.spa_vocabulary(self.vocabs)
        self._variant = 0 if seed is None else seed
        seeded = [outer for outer in nengo.Network.context if outer.seed is not None]
        if seed is None and seeded:
            kind = f"{type(self).__name__} {self.algebra} {self.label}"
            counts = vars(seeded[-1]).setdefault("_spikevsa_counts", {})
            counts[kind] = counts.get(kind, 0) + 1
            digest = hashlib.sha256(ascii((seeded[-1].seed, kind, counts[kind])).encode()).digest()
            self.seed = self._variant = int.from_bytes(digest[:4]) // 2

    def _port(self, label: str, size: int | None = None) -> nengo.Node:
        """A port that carries a signal or, given a size, plain numbers."""
        node = nengo.Node(size_in=size or self.algebra.size, label=label)
        declare = self.declare_input if label.startswith("input") else self.declare_output
        return declare(node, None if size else self.vocab)

    def _bank(self, label: str, *groups: Group) -> Bank:
        return Bank(groups, self._variant, label)

    def _budget(self, n_neurons: int | None, default: int, least: int) -> int:
        """The neurons to use, given the fewest with which the module can work."""
        if n_neurons is None:
            return default
        return checks.count(n_neurons, f"n_neurons for this {type(self).__name__}", least)


def connect(pre: Any, post: Any, *stages: Chain | Matrix, synapse: float | None = None) -> None:
    """Connect through a linear map, with a passthrough node between its stages.

    Any synapse comes first, so that it filters the input rather than what the map spreads it to.
    """
    if synapse is not None:
        filtered = nengo.Node(size_in=pre.size_out, label="synapse")
        nengo.Connection(pre, filtered, synapse=synapse)
        pre = filtered
    matrices: Sequence[Matrix] = Chain(*stages).stages
    for matrix in matrices[:-1]:
        stage = nengo.Node(size_in=matrix.shape[0], label="stage")
        link(pre, stage, matrix)
        pre = stage
    link(pre, post, matrices[-1])
