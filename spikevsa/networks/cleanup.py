"""Clean-up memory: from a noisy cue to the symbol that it stands for."""

from collections.abc import Iterable, Mapping
from typing import Any

import nengo
import numpy as np
from numpy.typing import ArrayLike

from spikevsa.algebras.maps import scaling
from spikevsa.networks import parts
from spikevsa.networks.adapter import Space
from spikevsa.networks.choice import Choice
from spikevsa.networks.module import SYNAPSE, Budget, Module, connect
from spikevsa.populations import targets
from spikevsa.populations.bank import Bank, Group
from spikevsa.populations.settings import is_direct

# Each symbol has a rival population that excites itself, and all of them drive one pool that
# inhibits them all. A winner's activity follows its score, so it needs no reset. The values were
# fitted together, for speed and agreement with argmax on cues of length 0.5 to 3.
_RIVAL, _FULL_SCORE = targets.ramp(0, 1, 60), 0.22
_EXCITATION = {0.005: 1.2, 0.0125: 0.44}  # Gains by time constant. The slow one outlasts a volley.
_POOL, _POOL_TAU = targets.ramp(0.128, 1.59, 90), 0.0011
_INHIBITION, _INHIBITION_TAU = 2.62, 0.023
_GATE, _GATE_TAU = targets.switch(0.092, 0.119, 1.05), 0.0038
_TIE_BREAK = 0.004  # Equal populations would never settle an exact tie.
# Whether a symbol is present is decided apart, on a ramp this narrow. So steep a population fires
# in volleys, which a second, gentler one evens out.
_MARGIN = 0.004
_CAUTION = 1.045  # With no competition, noise lets near misses through; this restores the rate.
_PRESENT, _STEADY = targets.ramp(1, 2, 600), targets.switch(0.35, 0.55, 1.4)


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
    twin
        A `Choice` made from the arguments above, in their place. It spares a large table's copy.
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
        twin: Choice | None = None,
        **network: Any,
    ) -> None:
        super().__init__(vocab, seed, **network)
        choice = twin or Choice(vocab, mapping, forced, multiple, false_alarm, output_vocab)
        self._choice, self.threshold, self.output_symbols = choice, choice.threshold, choice.outputs
        self.forced, self.multiple = choice.forced, choice.multiple
        with self:
            self.input, self.found = self._port("input"), self._port("found", numbers=1)
            self.output = self._port("output", numbers=choice.values.shape[1])
            if self.output.size_out == choice.outputs.algebra.size:
                self.declare_output(self.output, choice.outputs.spa_vocabulary(self.vocabs))
            self.chosen = self._choose_directly() if is_direct() else self._choose(n_neurons)
            connect(self.chosen, self.output, choice.values.T)
            connect(self.chosen, self.found, np.ones((1, len(choice.names))))

    def select(self, cue: ArrayLike) -> np.ndarray:
        """The twin's choice for a signal: 1 for each symbol put out, and 0 for the others."""
        return self._choice.select(cue)

    def exact(self, cue: ArrayLike) -> np.ndarray:
        """The twin: the output signal for this input signal."""
        return self._choice(cue)

    def _choose_directly(self) -> nengo.Node:
        chosen = nengo.Node(lambda _, cue: self.select(cue), self.algebra.size, label="choice")
        nengo.Connection(self.input, chosen, synapse=None)
        return chosen

    @staticmethod
    def neurons_for(
        symbols: int, size: int, forced: bool = False, multiple: bool = False
    ) -> Budget:
        """`neuron_budget` for a number of symbols whose signals have a size."""
        rows = _sizes(symbols, size, forced, multiple).values()
        return Budget(*(sum(row[i] * row[2] for row in rows) for i in range(2)))

    def _choose(self, n_neurons: int | None) -> nengo.Node:
        """A node at 1 for the chosen symbols, and at 0 for the others."""
        n, size = self._choice.directions.shape
        sizes = _sizes(n, size, self.forced, self.multiple)
        default, least = self.neurons_for(n, size, self.forced, self.multiple)
        budget = self._budget(n_neurons, default, least)
        share = (budget - least) / (default - least)
        each = {name: int(low + share * (usual - low)) for name, (usual, low, _) in sizes.items()}
        if self.forced:
            return self._compete(self._forced_scores(), each).output

        scores = nengo.Node(size_in=n, label="scores")
        connect(
            self.input, scores, self._choice.directions, synapse=SYNAPSE
        )  # As slow as the length.
        if self.multiple and each["gates"] < 8:  # Too few to be quieter than a single layer.
            return self._detect(scores, each["present"] + each["gates"], each["length"])
        present = self._detect(scores, each["present"], each["length"])
        if self.multiple:
            gates = self._bank("gates", Group(_STEADY, n, each["gates"]))
            nengo.Connection(present, gates.input, synapse=SYNAPSE)
            return gates.output
        gates, found = self._compete(scores, each), nengo.Node(size_in=1, label="any")
        connect(present, found, np.ones((1, n)))
        opening = nengo.Node(size_in=1, label="opening")
        nengo.Connection(found, opening, synapse=SYNAPSE)
        connect(parts.closers(self, opening), gates.input, np.full((n, 1), -3.0), synapse=0.001)
        return gates.output

    def _detect(self, scores: nengo.Node, size: int, measuring: int) -> nengo.Node:
        """1 for each score that exceeds the threshold times the cue's length."""
        n, channels = scores.size_out, nengo.Node(size_in=self.algebra.size, label="channels")
        connect(self.input, channels, parts.spreading(self.algebra.size))
        length = parts.measure_length(self, channels, measuring)
        present = self._bank("present", Group(_PRESENT, n, size))
        nengo.Connection(scores, present.input, transform=1 / _MARGIN, synapse=None)
        level = self.threshold * (_CAUTION if self.multiple else 1)
        connect(length, present.input, np.full((n, 1), -level / _MARGIN), synapse=0.002)
        return present.output

    def _compete(self, scores: nengo.Node, each: dict[str, int]) -> Bank:
        """The gates, of which the one with the highest score opens."""
        n = scores.size_out
        rivals = self._bank("rivals", Group(_RIVAL, n, each["rivals"]))
        pool = self._bank("pool", Group(_POOL, 1, each["pool"]))
        gates = self._bank("gates", Group(_GATE, n, each["gates"]))
        order = np.random.default_rng(self._variant).permutation(np.linspace(-1, 1, n))
        gains = (1 + _TIE_BREAK * order) / _FULL_SCORE
        connect(scores, rivals.input, scaling(n, gains))
        for tau, gain in _EXCITATION.items():
            nengo.Connection(rivals.output, rivals.input, transform=gain, synapse=tau)
        nengo.Connection(rivals.output, pool.input, transform=np.ones((1, n)), synapse=_POOL_TAU)
        inhibition = np.full((n, 1), -_INHIBITION / _FULL_SCORE)
        connect(pool.output, rivals.input, inhibition, synapse=_INHIBITION_TAU)
        nengo.Connection(rivals.output, gates.input, synapse=_GATE_TAU)
        return gates

    def _forced_scores(self) -> nengo.Node:
        """Scores about their mean, so that the best is positive however alike the symbols are."""
        n = len(self._choice.directions)
        scores = nengo.Node(size_in=n, label="scores")
        centred = self._choice.directions - self._choice.directions.mean(axis=0)
        spread = np.linalg.norm(centred) / np.sqrt(n)
        if spread > 1e-9:
            centred /= spread
            connect(self.input, scores, centred)
        else:  # There is only one direction to pick.
            connect(nengo.Node(1, label="bias"), scores, np.eye(n, 1))
        return scores


def _sizes(n: int, size: int, forced: bool, multiple: bool) -> dict[str, tuple[int, int, int]]:
    """The default and the least neurons of each part, and how many copies of it there are."""
    sizes = {"gates": (12, 0, n) if multiple else (16, 3, n)}
    if not forced:
        sizes |= {"length": (parts.length_neurons(size), 2 * size + 8, 1), "present": (6, 3, n)}
    if not multiple:
        sizes |= {"rivals": (16, 5, n), "pool": (96, 16, 1)}
    if not (forced or multiple):
        sizes["closers"] = parts.CLOSERS, parts.CLOSERS, 1
    return sizes
