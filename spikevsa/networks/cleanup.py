"""Clean-up memory: from a noisy cue to the symbol that it stands for."""

from collections.abc import Iterable, Mapping
from typing import Any

import nengo
import numpy as np
from numpy.typing import ArrayLike

from spikevsa import capacity, checks
from spikevsa.algebras.base import as_vectors, unit
from spikevsa.networks import parts
from spikevsa.networks.adapter import Space, Symbols
from spikevsa.networks.module import SYNAPSE, Module, connect
from spikevsa.populations import targets
from spikevsa.populations.bank import Group, is_direct

P = dict(width=0.05, self=1.1, tau_self=0.004, rest=0.6, most=6.0, fast=0.1, tau_fast=0.004, slow=1.0, tau_slow=0.03, tau_pool=0.001, gate=0.35, tau_gate=0.006)
_FAINTEST = 0.01  # No symbol is found whose dot product with the cue is smaller.


class Cleanup(Module):
    """Puts out the symbol nearest to ``input`` by cosine, with ``found`` at 1, or nothing."""

    def __init__(
        self,
        vocab: Space,
        mapping: Mapping[str, Any] | Iterable[str] | None = None,
        forced: bool = False,
        *,
        multiple: bool = False,
        false_alarm: float = 0.01,
        output_vocab: Space | None = None,
        n_neurons: int | None = None,
        seed: int | None = None,
        **network: Any,
    ) -> None:
        super().__init__(vocab, seed, **network)
        self.names = self._symbols.names
        self._directions = unit(self._symbols.signals)
        self._outputs = self._symbols.signals
        n, size = self._directions.shape
        self.forced = forced
        self.threshold = capacity.chance_level(size, n, false_alarm)
        with self:
            self.input, self.output, self.found = self._port("input"), self._port("output"), self._port("found", 1)
            scores = nengo.Node(size_in=n, label="scores")
            if forced:
                centred = self._directions - self._directions.mean(axis=0)
                connect(self.input, scores, centred / np.sqrt((centred**2).sum() / n))
            else:
                connect(self.input, scores, self._directions, synapse=SYNAPSE)
                channels = nengo.Node(size_in=size)
                connect(self.input, channels, parts.spreading(size))
                length = parts.measure_length(self, channels, targets.ROOT, parts.length_neurons(size))
                connect(length, scores, np.full((n, 1), -self.threshold), synapse=0.002)
            rivals = self._bank("rivals", Group(targets.ramp(0, 1, 60), n, 16))
            gates = self._bank("gates", Group(targets.ramp(P["gate"], P["gate"] + .1, 1.2), n, 16))
            pool = self._bank("pool", Group(targets.ramp(P["rest"], P["most"], 300), 1, 200))
            nengo.Connection(scores, rivals.input, transform=1 / P["width"], synapse=None)
            nengo.Connection(rivals.output, rivals.input, transform=P["self"], synapse=P["tau_self"])
            nengo.Connection(rivals.output, pool.input, transform=np.ones((1, n)), synapse=P["tau_pool"])
            for k in ("fast", "slow"):
                connect(pool.output, rivals.input, np.full((n, 1), -P[k] * (P["most"] - P["rest"]) / P["width"]), synapse=P["tau_" + k])
            nengo.Connection(rivals.output, gates.input, synapse=P["tau_gate"])
            connect(gates.output, self.output, self._outputs.T)
            connect(gates.output, self.found, np.ones((1, n)))
            self.gates = gates
