"""The clean-up module: its ports, and the parts that each mode is made of."""

from collections.abc import Iterable, Mapping
from typing import Any

import nengo
import numpy as np
from numpy.typing import ArrayLike

from spikevsa.networks.adapter import Space
from spikevsa.networks.choice import LEAST_WEIGHT, Choice
from spikevsa.networks.cleanup import ladder, readout, scoring, several, sizes, winner
from spikevsa.networks.cleanup.comparators import slowness, total
from spikevsa.networks.module import SYNAPSE, Budget, Module
from spikevsa.populations.settings import is_direct

# The measured length is about 1% short, and ripples by 2%. One winner must be over the bar for most
# of the time, and this bar agrees best with the twin. With ``multiple`` any trough would let a near
# miss through, so its bar is two ripples up. benchmarks/cleanup_constants.py tries others.
_CAUTION, _CAUTION_IF_MULTIPLE = 1.02, 1.05
_HIGHEST_BAR = 0.96  # Two ripples under 1, so that a symbol itself always passes.
_FEWEST_IN_GATE = 8  # A gate with fewer neurons is no steadier than the comparators before it.
_WEIGHING = 0.008  # A weight has few neurons in its range, so it needs slower synapses.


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
        Put out the sum of the symbols that make up the cue, not just the nearest.
    false_alarm
        How often a random cue may be taken for a symbol. It sets `threshold`, a cosine.
    foils
        Cues that stand for no symbol, such as words outside the vocabulary: vectors, or a
        vocabulary of them. ``false_alarm`` then holds for cues like these too.
    threshold
        The cosine that a symbol has to exceed, in place of ``false_alarm`` and ``foils``.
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
        foils: Space | ArrayLike | None = None,
        threshold: float | None = None,
        output_vocab: Space | None = None,
        n_neurons: int | None = None,
        seed: int | None = None,
        twin: Choice | None = None,
        **network: Any,
    ) -> None:
        super().__init__(vocab, seed, **network)
        choice = twin or Choice(
            vocab, mapping, forced, multiple, false_alarm, output_vocab, foils, threshold
        )
        self._choice, self.threshold, self.output_symbols = choice, choice.threshold, choice.outputs
        self._slowness = slowness()
        self.forced, self.multiple = choice.forced, choice.multiple
        with self:
            self.input, self.found = self._port("input"), self._port("found", numbers=1)
            self.output = self._port("output", numbers=choice.values.shape[1])
            if self.output.size_out == choice.outputs.algebra.size:
                self.declare_output(self.output, choice.outputs.spa_vocabulary(self.vocabs))
            self.chosen = self._choose_directly() if is_direct() else self._choose(n_neurons)
            readout.put_out(self.chosen, choice.values, self.output, self.found)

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
        symbols: int, size: int, forced: bool = False, multiple: bool = False, alike: bool = False
    ) -> Budget:
        """`neuron_budget` for a number of symbols whose signals have a size.

        With ``multiple``, symbols that are more ``alike`` than random ones take more neurons.
        """
        return sizes.budget(sizes.parts(symbols, size, forced, multiple, alike))

    def _choose(self, n_neurons: int | None) -> nengo.Node:
        """A node at 1 for the chosen symbols, and at 0 for the others."""
        directions = self._choice.directions
        alike = self.multiple and self._choice.likeness.are_alike
        count, size = directions.shape
        parts = sizes.parts(count, size, self.forced, self.multiple, alike)
        each = sizes.share_out(parts, self._budget(n_neurons, *sizes.budget(parts)))

        cue = scoring.smoothed(self.input)
        scores = scoring.scores(cue, directions)
        if self.forced:
            return self._choose_one(scores, each)

        length = scoring.length(self, self.input, each["square"], each["root"])
        caution = _CAUTION_IF_MULTIPLE if self.multiple else _CAUTION
        bar = total(length, weights=min(caution * self.threshold, _HIGHEST_BAR))
        if not self.multiple:
            present = scoring.against_bar(self, scores, bar, each["bar"])
            return self._choose_one(scores, each, winner.nothing_in(self, present, each["shared"]))
        if not alike:
            own = scoring.without_neighbours(scores, self._choice.likeness.neighbours)
            return self._choose_above(own, bar, each, SYNAPSE)
        return self._explain(cue, scores, length, bar, each)

    def _explain(
        self,
        cue: nengo.Node,
        scores: nengo.Node,
        length: nengo.Node,
        bar: nengo.Node,
        each: dict[str, int],
    ) -> nengo.Node:
        excluded = scoring.against_bar(self, scores, bar, each["excluded"], above=False)
        weights = nengo.Node(size_in=scores.size_out, label="weights")
        solved = several.weights(self, cue, self._choice.directions, excluded, each["weight"])
        nengo.Connection(solved, weights, synapse=_WEIGHING)
        least = total(length, _WEIGHING, LEAST_WEIGHT * self.threshold)
        return self._choose_above(weights, least, each, _WEIGHING)

    def _choose_one(
        self, scores: nengo.Node, each: dict[str, int], veto: nengo.Node | None = None
    ) -> nengo.Node:
        handicap = winner.handicaps(scores.size_out, self._variant)
        standings = winner.standings(scores, self._choice.directions, handicap)
        on_rungs = [each["rung"]] * ladder.RUNGS
        on_rungs[ladder.MIDDLE] = each["middle rung"]
        rungs = ladder.ladder(self, standings, on_rungs, each["shared"], each["mark"])
        claims = winner.unbeaten(self, rungs, each["claim"], each["shared"])
        return winner.first_among(self, claims, handicap, each["gate"], veto)

    def _choose_above(
        self, values: nengo.Node, bar: nengo.Node, each: dict[str, int], synapse: float
    ) -> nengo.Node:
        if each["gate"] < _FEWEST_IN_GATE:
            return scoring.against_bar(self, values, bar, each["bar"] + each["gate"])
        above = scoring.against_bar(self, values, bar, each["bar"])
        return readout.gates(self, above, each["gate"], synapse)
