"""A circuit: an expression with its ranges and its neuron budget."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from tqdm import tqdm

from spikevsa import checks
from spikevsa.algebras.maps import check_width
from spikevsa.backend import Simulator
from spikevsa.circuits import footprint
from spikevsa.circuits.crosstalk import ideal_values
from spikevsa.circuits.expression import Expression, Input, ordered
from spikevsa.circuits.module import CircuitModule, Layout
from spikevsa.circuits.monitor import Tap
from spikevsa.circuits.parser import parse
from spikevsa.circuits.report import Comparison
from spikevsa.circuits.runner import SCORED, Runner, make_bench
from spikevsa.circuits.stages import Values, check_keys
from spikevsa.networks.adapter import Space, Symbols

_EXAMPLES = 32, 2048  # The fewest and the most from which ranges are set.
_LARGEST_SHARE = 64  # Of the default size, in search of an error.


class Circuit:
    """An expression that can be evaluated exactly, built in neurons, and compared.

    Parameters
    ----------
    expression
        An `Expression`, a dictionary of them for several outputs, or text for `parse`, which also
        takes ``vocab`` and ``inputs``.
    n_neurons
        The most neurons that the whole circuit may use.
    error
        Use as few neurons as keep every stage before a clean-up within this error of its twin.
        The size is found by a few short simulations.
    seed
        Fixes the neurons, and the examples from which ranges are set.

    >>> from spikevsa import Vocabulary, algebra
    >>> vocab = Vocabulary(algebra("hrr", 128), ["red", "blue", "circle", "square"])
    >>> circuit = Circuit("(red * circle + blue * square) * ~cue", vocab, inputs=["cue"])
    >>> vocab.cleanup(circuit.exact(cue="square"))
    'blue'
    """

    def __init__(
        self,
        expression: Expression | Mapping[str, Expression] | str,
        vocab: Space | None = None,
        inputs: Iterable[str | Input] = (),
        *,
        n_neurons: int | None = None,
        error: float | None = None,
        seed: int = 0,
    ) -> None:
        if isinstance(expression, str):
            expression = parse(expression, vocab, inputs)
        self.outputs = (
            dict(expression) if isinstance(expression, Mapping) else {"output": expression}
        )
        if not self.outputs or not all(isinstance(x, Expression) for x in self.outputs.values()):
            raise TypeError("a circuit needs an expression, made from sv.Input or sv.Symbol")
        if n_neurons is not None and error is not None:
            raise ValueError("ask for n_neurons or for error, not both")
        self._budget = None if n_neurons is None else checks.count(n_neurons, "n_neurons")
        self._error = None if error is None else checks.positive(error, "error")
        self.seed = checks.count(seed, "the seed", least=0)
        self._nodes = ordered(self.outputs.values())
        if all(node.space is None for node in self._nodes):
            raise ValueError("a circuit needs at least one vector")
        check_keys(self._nodes)
        self.inputs: dict[str, Input] = {}
        for node in self._nodes:
            if isinstance(node, Input) and self.inputs.setdefault(node.name, node) is not node:
                raise ValueError(f"two inputs are named {node.name!r}")
        self._laid_out: tuple[list[int], Layout] | None = None  # With the vocabularies' sizes then.

    def __getstate__(self) -> dict[str, Any]:
        """Operands go first, so that pickling a deep expression does not recurse."""
        return {"_nodes": self._nodes} | vars(self) | {"_laid_out": None}

    @property
    def nodes(self) -> list[Expression]:
        """Every part of the expression after its operands, with the symbols that there are now."""
        for node in self._nodes:
            node.refresh()
        return self._nodes

    def exact(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> Any:
        """The twin's output, for a name, a vector or a list of them for each input.

        Lists are successive trials, which matters to a memory. Several outputs give a dictionary.
        """
        signals = self.signals({**(values or {}), **more})
        exact = self._evaluate(signals)
        return self.results({name: exact[node] for name, node in self.outputs.items()}, signals)

    @property
    def n_neurons(self) -> int:
        """The most neurons that `module` uses. None is allocated to find out."""
        return sum(self._layout.sizes.values())

    def module(self, **network: Any) -> CircuitModule:
        """Add the circuit to the Nengo network being built, with ports named as its inputs are."""
        return CircuitModule(self._layout_to_build(), **{"seed": self.seed, **network})

    def compare(
        self,
        trials: Mapping[str, Any] | int = 10,
        *,
        duration: float | None = None,
        progress: bool = False,
        **options: Any,
    ) -> Comparison:
        """Run trials one after another, with no reset, and compare each stage with its twin.

        ``trials`` is a number of random ones, or a list of values for each input; an input without
        examples of its own then takes its range from them. Each lasts ``duration`` seconds, by
        default long enough to settle. The options are those of `configure`, those of `Simulator`,
        and ``prepare``: a function that is called with the module, to `damage` it say.
        """
        if isinstance(trials, Mapping):
            signals = self.signals(trials)
            layout = self._layout_to_build(_rows(signals), signals)
        else:
            layout = self._layout_to_build(checks.count(trials, "trials"))
            signals = self._sample(trials, {})
        if duration is not None and not 2 * SCORED <= duration < np.inf:
            raise ValueError(f"a trial lasts at least {2 * SCORED} s, not {duration!r}")
        return self._run(layout, signals, duration, progress, **options)

    def simulate(
        self,
        batch: int = 1,
        *,
        duration: float | None = None,
        progress: bool = False,
        **options: Any,
    ) -> Runner:
        """Build the circuit once, and return a function like `exact` that answers in spikes.

        It runs ``batch`` trials at a time, and is a context manager. The rest is as in `compare`.
        """
        if checks.count(batch, "batch") > 1 and any(x.op == "memory" for x in self.nodes):
            raise ValueError("a circuit with a memory runs its trials in turn; use batch=1")
        bench, simulator = make_bench(self._layout_to_build(), self.seed, **options)
        duration = bench.duration if duration is None else duration
        return Runner(
            self, bench, batch, checks.positive(duration, "duration"), progress, **simulator
        )

    def results(self, outputs: Mapping[str, np.ndarray], inputs: Mapping[str, np.ndarray]) -> Any:
        """The outputs' signals in the form that `exact` returns for these inputs' signals."""
        results = {}
        for name, node in self.outputs.items():
            result = node.algebra.from_signal(outputs[name]) if node.order else outputs[name][:, 0]
            results[name] = result[0] if all(x.ndim == 1 for x in inputs.values()) else result
        return results if len(results) > 1 else results[name]

    def signals(self, values: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """Each input's names or vectors, as signals."""
        if values.keys() != self.inputs.keys():
            raise ValueError(f"the inputs are {list(self.inputs)}, but got {list(values)}")
        signals = {name: self.inputs[name].signals(value) for name, value in values.items()}
        if len(counts := {len(x) for x in signals.values() if x.ndim > 1} - {1}) > 1:
            raise ValueError(f"the inputs have different numbers of trials: {sorted(counts)}")
        return signals

    def _evaluate(self, signals: Mapping[str, np.ndarray]) -> Values:
        rows = _rows(signals)
        checks.memory(footprint.twin_bytes(self.nodes, rows), f"{rows:,} trials")
        values: Values = {}
        value: Any
        for node in self.nodes:
            if isinstance(node, Input):
                value = signals[node.name]
            elif (value := node.value) is None:
                operands = (values[x] if x.value is None else x.value for x in node.args)
                value = node.function(*operands)
            values[node] = np.broadcast_to(value, (rows, node.size))
        return values

    def _sample(self, rows: int | None, trials: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Rows for each input: its own examples, or else its trials, or else its symbols."""
        rng, pools = np.random.default_rng(self.seed), {}
        for name, node in self.inputs.items():
            pool: Any = node.examples if node.examples is not None else trials.get(name)
            if pool is None and not node.order:
                pool = np.array([[1.0], [0.0]])
            elif pool is None and (node.order > 1 or not len(pool := Symbols(node.space).signals)):
                atoms = node.algebra.random(rows or _EXAMPLES[0], rng)
                for _ in range(1, node.order):
                    atoms = node.algebra.bind(atoms, node.algebra.random(len(atoms), rng))
                pool = node.algebra.to_signal(atoms)
            pools[name] = np.atleast_2d(pool)
        longest = max([0, *map(len, pools.values())])
        every_key = any(node.order and node.algebra.clean_keys for node in self.inputs.values())
        rows = rows or (longest if trials or every_key else np.clip(longest, *_EXAMPLES))
        for name, pool in pools.items():
            order = np.resize(np.arange(len(pool)), max(rows, len(pool)))
            keep = (name in trials and self.inputs[name].examples is None) or len(
                pool
            ) == 2 > pool.shape[1]
            pools[name] = pool[(order if keep else rng.permutation(order))[:rows]]
        return pools

    @property
    def _layout(self) -> Layout:
        """The layout for the symbols that the vocabularies have now."""
        spaces = [node.options.get("vocab", node.space) for node in self.nodes]
        counts = [Symbols(space).count for space in spaces if space is not None]
        if self._laid_out is None or self._laid_out[0] != counts:
            self._laid_out = counts, self._lay_out({})
        return self._laid_out[1]

    def _layout_to_build(
        self, trials: int = 0, signals: Mapping[str, np.ndarray] | None = None
    ) -> Layout:
        """The layout, for these trials' signals if given, unless it would not fit in memory."""
        if self._budget is None and self._error is None:
            footprint.check_default_sizes(self.nodes)
        layout = self._layout if signals is None else self._lay_out(signals)
        footprint.check_layout(layout, trials)
        return layout

    def _lay_out(self, trials: Mapping[str, np.ndarray]) -> Layout:
        for node in self.nodes:
            check_width(node.size, node.label)
        examples = self._sample(None, trials)
        layout = Layout(self.outputs, self.nodes, self._evaluate(examples))
        if self._budget is not None:
            layout.fit(self._budget)
        if self._error is not None:
            self._reach_error(layout, self._error, self._sample(8, trials))
        return layout

    def _reach_error(
        self, layout: Layout, wanted: float, signals: Mapping[str, np.ndarray]
    ) -> None:
        """Scale the stages until the worst is a little under the wanted error."""
        share, enough = 1.0, []
        for _ in range(6):
            layout.scale(share)
            stages = self._run(layout, signals).stages
            worst = max([0.0, *(stage.error for stage in stages if stage.operation != "cleanup")])
            if worst <= 0.93 * wanted:  # Other trials will differ a little.
                enough.append(share)
            if 0.8 * wanted < worst <= 0.93 * wanted or (share == _LARGEST_SHARE and not enough):
                break
            share = np.clip(share * (worst / (0.87 * wanted)) ** 1.7, 1e-3, _LARGEST_SHARE)
        if not enough:
            raise ValueError(
                f"an error of {wanted:g} is out of reach: {sum(layout.sizes.values()):,} neurons "
                f"gave {worst:.3g}"
            )
        layout.scale(min(enough))

    def _run(
        self,
        layout: Layout,
        signals: Mapping[str, np.ndarray],
        duration: float | None = None,
        progress: bool = False,
        **options: Any,
    ) -> Comparison:
        exact = self._evaluate(signals)
        ideal, dt = ideal_values(self.nodes, exact), options.get("dt", 0.001)
        bench, simulator = make_bench(layout, self.seed, **options)
        with bench:
            taps = {
                node: Tap(dt, node.label, node.op, *bench.module.stage(node))
                for node in layout.reported
            }
        steps = round((duration or bench.duration) / dt)
        footprint.check_comparison(bench, layout, _rows(signals), steps)
        scored = min(round(bench.scored / dt), steps // 2)
        with Simulator(bench, progress_bar=False, **simulator) as sim:
            for trial in tqdm(range(_rows(signals)), "trials", leave=False, disable=not progress):
                sim.clear_probes()
                inputs = {bench.sources[name]: exact[x][trial] for name, x in self.inputs.items()}
                sim.run_steps(steps, inputs=inputs)
                for node, tap in taps.items():
                    tap.add(
                        sim.data,
                        slice(0, steps),
                        scored,
                        exact[node][trial],
                        ideal[node][trial],
                    )
        stages = {node: tap.stage() for node, tap in taps.items()}
        outputs = {name: stages[node] for name, node in self.outputs.items()}
        return Comparison(list(stages.values()), outputs, steps * dt)


def _rows(signals: Mapping[str, np.ndarray]) -> int:
    """The number of trials in the inputs' signals."""
    return max([1, *(len(np.atleast_2d(x)) for x in signals.values())])
