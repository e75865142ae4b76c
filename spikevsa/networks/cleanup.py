"""Clean-up memory: from a noisy cue to the symbol that it stands for."""

from collections.abc import Iterable, Mapping
from typing import Any

import nengo
import numpy as np
from nengo_spa import SemanticPointer
from numpy.typing import ArrayLike

from spikevsa import capacity, checks
from spikevsa.algebras.vectors import as_vectors, unit
from spikevsa.networks import parts
from spikevsa.networks.adapter import Space, Symbols
from spikevsa.networks.module import SYNAPSE, Module, connect
from spikevsa.populations import targets
from spikevsa.populations.bank import Group, is_direct

# Each symbol has a rival population that excites itself, and all of them drive one pool that
# inhibits them all. A winner's activity follows its score, so it needs no reset. The values were
# fitted together, for speed and agreement with argmax on cues of length 0.5 to 3.
_RIVAL, _FULL_SCORE = targets.ramp(0, 1, 60), 0.22
_EXCITATION = {0.005: 1.2, 0.0125: 0.44}  # Gains by time constant. The slow one outlasts a volley.
_POOL, _POOL_TAU = targets.ramp(0.128, 1.59, 90), 0.0011
_INHIBITION, _INHIBITION_TAU = 2.62, 0.023
_GATE, _GATE_TAU = targets.ramp(0.092, 0.119, 1.05), 0.0038
_TIE_BREAK = 0.004  # Equal populations would never settle an exact tie.
# With ``multiple``, scores drive the gates directly, scaled to make their ramp this narrow.
_MARGIN = 0.004
_PRESENT = targets.ramp(1, 2, 600)


class Cleanup(Module):
    """Puts out the symbol whose cosine with ``input`` is highest, or nothing.

    ``found`` is the number of symbols being put out, and ``chosen`` is 1 for each of them. There is
    no threshold to tune and no reset.

    Parameters
    ----------
    vocab
        A `Vocabulary` or a ``nengo_spa.Vocabulary``.
    mapping
        The names to look for, if not all. A dictionary gives what to put out for each: a name in
        ``output_vocab``, one of its vectors, or plain numbers of any other length.
    forced
        Always pick the nearest symbol, however far it is.
    multiple
        Put out the sum of every symbol that is nearer than chance, not just the nearest.
    false_alarm
        How often a random cue may be taken for a symbol. It sets `threshold`, a cosine.
    n_neurons
        The most neurons that the whole module may use.
    """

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
        if forced and multiple:
            raise ValueError("a Cleanup cannot be both forced and multiple")
        if isinstance(mapping, str):
            raise TypeError(f"mapping must be a dictionary or a list of names, not {mapping!r}")
        super().__init__(vocab, seed, **network)
        self.forced, self.multiple = forced, multiple
        names = self._symbols.names if mapping is None else list(dict.fromkeys(mapping))
        if not names:
            raise ValueError("a Cleanup needs a vocabulary with at least one symbol")
        checks.memory(40 * len(names) * self.algebra.size, f"cleaning up {len(names):,} symbols")
        keys = self._symbols.signals if mapping is None else _signals(self._symbols, names)
        outputs = self._symbols if output_vocab is None else Symbols(output_vocab)
        self._directions, self._values = unit(keys), keys
        if isinstance(mapping, Mapping) or output_vocab is not None:
            wanted = mapping.values() if isinstance(mapping, Mapping) else names
            self._values = _signals(outputs, wanted)
        self.threshold = capacity.chance_level(self.algebra, len(names), false_alarm)

        with self:
            self.input, self.found = self._port("input"), self._port("found", numbers=1)
            self.output = self._port("output", numbers=self._values.shape[1])
            if self.output.size_out == outputs.algebra.size:
                self.declare_output(self.output, outputs.spa_vocabulary(self.vocabs))
            self.chosen = chosen = self._choose_directly() if is_direct() else self._choose(n_neurons)
            connect(chosen, self.output, self._values.T)
            connect(chosen, self.found, np.ones((1, len(names))))

    def select(self, cue: ArrayLike) -> np.ndarray:
        """The twin's choice for a signal: 1 for each symbol put out, and 0 for the others."""
        cue = as_vectors(cue, self.algebra.size, "signal")
        cosines = unit(cue) @ self._directions.T
        chosen = cue.any(axis=-1, keepdims=True) & (self.forced | (cosines > self.threshold))
        if not self.multiple:
            chosen = chosen & (np.arange(cosines.shape[-1]) == cosines.argmax(-1, keepdims=True))
        return chosen.astype(float)

    def exact(self, cue: ArrayLike) -> np.ndarray:
        """The twin: the output signal for this input signal."""
        return self.select(cue) @ self._values

    def _choose_directly(self) -> nengo.Node:
        chosen = nengo.Node(lambda _, cue: self.select(cue), self.algebra.size, label="choice")
        nengo.Connection(self.input, chosen, synapse=None)
        return chosen

    def _choose(self, n_neurons: int | None) -> nengo.Node:
        """A node at 1 for the chosen symbols, and at 0 for the others."""
        n, size = self._directions.shape
        measuring, least = (0, 0) if self.forced else (parts.length_neurons(size), 2 * size + 8)
        pooling, least = (0, least + 2 * n) if self.multiple else (96, least + 8 * n + 16)
        default = measuring + pooling + (16 if self.multiple else 32) * n
        budget = self._budget(n_neurons, default, least)
        share = (budget - least) / (default - least)
        measuring = measuring and int(2 * size + 8 + share * (measuring - 2 * size - 8))
        pooling = pooling and int(16 + share * (pooling - 16))
        each = (budget - measuring - pooling) // n

        scores = self._forced_scores() if self.forced else self._scores_above_chance(measuring)
        if self.multiple:
            gates = self._bank("gates", Group(_PRESENT, n, each))
            nengo.Connection(scores, gates.input, transform=1 / _MARGIN, synapse=None)
            return gates.output

        gating = max(2, each * 2 // 5 if each < 32 else each // 2)
        rivals = self._bank("rivals", Group(_RIVAL, n, each - gating))
        pool = self._bank("pool", Group(_POOL, 1, pooling))
        gates = self._bank("gates", Group(_GATE, n, gating))
        gains = 1 + _TIE_BREAK * np.random.default_rng(self._variant).permutation(np.linspace(-1, 1, n))
        nengo.Connection(scores, rivals.input, transform=gains / _FULL_SCORE, synapse=None)
        for tau, gain in _EXCITATION.items():
            nengo.Connection(rivals.output, rivals.input, transform=gain, synapse=tau)
        nengo.Connection(rivals.output, pool.input, transform=np.ones((1, n)), synapse=_POOL_TAU)
        inhibition = np.full((n, 1), -_INHIBITION / _FULL_SCORE)
        connect(pool.output, rivals.input, inhibition, synapse=_INHIBITION_TAU)
        nengo.Connection(rivals.output, gates.input, synapse=_GATE_TAU)
        return gates.output

    def _forced_scores(self) -> nengo.Node:
        """Scores about their mean, so that the best is positive however alike the symbols are."""
        n = len(self._directions)
        scores = nengo.Node(size_in=n, label="scores")
        centred = self._directions - self._directions.mean(axis=0)
        spread = np.linalg.norm(centred) / np.sqrt(n)
        if spread > 1e-9:
            centred /= spread
            connect(self.input, scores, centred)
        else:  # There is only one direction to pick.
            connect(nengo.Node(1, label="bias"), scores, np.eye(n, 1))
        return scores

    def _scores_above_chance(self, n_neurons: int) -> nengo.Node:
        """Each dot product, less the threshold times the cue's length."""
        n, size = self._directions.shape
        scores = nengo.Node(size_in=n, label="scores")
        connect(self.input, scores, self._directions, synapse=SYNAPSE)  # Keeps pace with the length.
        channels = nengo.Node(size_in=size, label="channels")
        connect(self.input, channels, parts.spreading(size))
        length = parts.measure_length(self, channels, n_neurons)
        connect(length, scores, np.full((n, 1), -self.threshold), synapse=0.002)
        return scores


def _signals(symbols: Symbols, items: Iterable[Any]) -> np.ndarray:
    """Names and vectors as signals; numbers of another length as they are."""
    rows = []
    for item in items:
        is_symbol = isinstance(item, str | SemanticPointer) or np.size(item) == symbols.algebra.dimensions
        rows.append(symbols.signal(item) if is_symbol else as_vectors(np.ravel(item), np.size(item), "output"))
    if len(lengths := {len(row) for row in rows}) > 1:
        raise ValueError(f"the mapping's outputs have different lengths: {sorted(lengths)}")
    return np.array(rows)
