"""What all modules share: ports, the neuron budget and the seeding rule."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import nengo
import nengo_spa as spa
from nengo.builder import Builder, Model
from nengo.builder.network import build_network

from spikevsa import checks
from spikevsa.algebras.maps import Chain, Matrix
from spikevsa.networks.adapter import Space, Symbols
from spikevsa.networks.timestep import check_time_step
from spikevsa.populations import settings
from spikevsa.populations.bank import Bank, Group, Range, link

SYNAPSE = 0.005  # Between two layers of neurons inside a module.
_INTEGRATING = 0.05  # A slower synapse is part of the function, not a way to smooth spikes.
_ASKING: Any = object()
_MAP_BYTES = 10_000  # For each dimension.


class Budget(NamedTuple):
    """Numbers of neurons."""

    default: int
    least: int


class _BudgetFound(Exception):
    """Stops a constructor at the point where it knows its budget."""


class _Atomic(type(spa.Network)):  # type: ignore[misc]
    """Finishes a module or, if its constructor raises, takes it back out of its model."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        siblings = nengo.Network.context[-1].networks if nengo.Network.context else []
        count = len(siblings)
        try:
            module = super().__call__(*args, **kwargs)
        except BaseException:
            del siblings[count:]
            raise
        module._slow_down()
        return module


class Module(spa.Network, metaclass=_Atomic):
    """A nengo-spa network whose neurons come from banks.

    Without a ``seed`` of its own, a module derives one from the nearest seeded network around it,
    from its type, space and label, and from how many modules just like it came before. Other
    additions to a model therefore leave its neurons as they were.
    """

    def __init__(self, space: Space, seed: int | None = None, **network: Any) -> None:
        self._symbols = self.output_symbols = Symbols(space)
        self.algebra = self._symbols.algebra
        size = self.algebra.size  # Sparse maps take memory too, before any neuron is added.
        checks.memory(_MAP_BYTES * size, f"a module of {size:,} dimensions")
        if seed is not None:
            seed = checks.count(seed, "the seed", least=0) % 2**31
        super().__init__(seed=seed, **network)
        self.vocab = self._symbols.spa_vocabulary(self.vocabs)
        self.input_ports: tuple[nengo.Node, ...] = ()  # In the order that the twin takes them.
        self._slowness = settings.slowness()
        self._ranges: list[Range] = []  # Limits that no bank's target shows.
        self._variant = 0 if seed is None else seed
        seeded = [outer for outer in nengo.Network.context if outer.seed is not None]
        if seed is None and seeded:
            kind = f"{type(self).__name__} {self.algebra} {self.label}"
            counts = vars(seeded[-1]).setdefault("_spikevsa_counts", {})
            counts[kind] = counts.get(kind, 0) + 1
            digest = hashlib.sha256(ascii((seeded[-1].seed, kind, counts[kind])).encode()).digest()
            self.seed = self._variant = int.from_bytes(digest[:4]) // 2

    @classmethod
    def neuron_budget(cls, *args: Any, **kwargs: Any) -> Budget:
        """The default and the least ``n_neurons`` for these arguments. No neuron is allocated."""
        try:
            with nengo.Network(seed=0, add_to_container=False):
                cls(*args, **kwargs, n_neurons=_ASKING)
        except _BudgetFound as found:
            return found.args[0]
        return Budget(0, 0)

    def ranges(self) -> list[Range]:
        """The limits on the module's signals, beyond which some of its neurons saturate."""
        inner = (part.ranges() for part in self.networks if isinstance(part, Module | Bank))
        return [*self._ranges, *(each for ranges in inner for each in ranges)]

    def _slow_down(self) -> None:
        """Keep as many spikes within each synapse's time constant as at the usual rates."""
        factor = self._slowness
        for connection in self.connections if factor > 1 else ():
            if connection.synapse is not None and connection.synapse.tau < _INTEGRATING:
                connection.synapse = factor * connection.synapse.tau

    def _port(self, label: str, order: int = 1, numbers: int | None = None) -> nengo.Node:
        """A port for a signal of some tensor order or, given how many, for plain numbers."""
        node = nengo.Node(size_in=numbers or self.algebra.signal_size(order), label=label)
        declare = self.declare_output
        if label not in ("output", "found"):
            declare = self.declare_input
            self.input_ports += (node,)
        is_symbol = numbers is None and node.size_in == self.algebra.size
        return declare(node, self.vocab if is_symbol else None)

    def _bank(self, label: str, *groups: Group) -> Bank:
        return Bank(groups, self._variant, label)

    def _budget(self, n_neurons: int | None, default: int, least: int) -> int:
        """The neurons to use, given the fewest with which the module can work."""
        if n_neurons is _ASKING:
            raise _BudgetFound(Budget(default, least))
        if n_neurons is None:
            return default
        return checks.count(n_neurons, f"n_neurons for this {type(self).__name__}", least)


@Builder.register(Module)
def _build_module(model: Model, module: Module, **options: Any) -> None:
    """Only a simulator knows the time step, and all of them come through here."""
    check_time_step(module, model.dt, module._slowness)
    build_network(model, module, **options)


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
