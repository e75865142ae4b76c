"""Models and a live panel for Nengo GUI. Nothing here needs the GUI itself."""

from collections.abc import Mapping
from html import escape
from typing import Any

import nengo
import nengo_spa as spa
import numpy as np

from spikevsa import checks, measures
from spikevsa.circuits import Circuit
from spikevsa.circuits.module import CircuitModule
from spikevsa.networks import Memory
from spikevsa.networks.adapter import Symbols
from spikevsa.networks.module import Module
from spikevsa.text import plain, shorten

_EVERY, _SYMBOLS, _STAGES = 0.02, 4, 6  # Seconds between updates, and the most rows of each kind.


class Panel(nengo.Node):
    """Shows a module's output beside its twin's. In Nengo GUI, right-click it and choose HTML.

    It only watches. For a circuit's module it also gives the error of each stage. `html` is what
    it shows now.
    """

    def __init__(self, module: Module, label: str = "decoded against exact") -> None:
        if not isinstance(module, Module):
            raise TypeError(f"a Panel watches a spikevsa module, not {module!r:.60}")
        view = _View(module)
        super().__init__(view, size_in=int(view.ends[-1]), size_out=0, label=label)
        for port, end in zip(view.watched, view.ends, strict=True):
            nengo.Connection(port, self[end - port.size_out : end], synapse=measures.READOUT)

    @property
    def html(self) -> str:
        """The panel's content."""
        return self.output._nengo_html_


class _View:
    """A Node's function, with the attribute from which Nengo GUI takes its HTML."""

    def __init__(self, module: Module) -> None:
        self._module, self._symbols = module, module.output_symbols
        self._nengo_html_, self._time = "", 0.0
        self._held: Any = None
        if isinstance(module, CircuitModule):
            last = next(iter(module.layout.outputs.values()))
            self._nodes = [*(x for x in module.layout.reported if x is not last), last][-_STAGES:]
            stages = {x: (x.label, module.stage(x)[0]) for x in self._nodes}
            self._labels, outputs = zip(*stages.values(), strict=True)
        else:
            self._labels, outputs = (module.label or type(module).__name__,), (module.output,)
        self.watched = [*module.input_ports, *outputs]
        self.ends = np.cumsum([port.size_out for port in self.watched])

    def __call__(self, t: float, x: np.ndarray) -> None:
        if t < self._time:  # The simulator was reset.
            self._held, self._time = None, 0.0
        if t - self._time > _EVERY - 1e-9:
            signals, count = np.split(x.copy(), self.ends[:-1]), len(self._module.input_ports)
            try:
                exact = self._twin(signals[:count], t - self._time)
                self._nengo_html_ = self._draw(signals[count:], exact)
            except ValueError as error:  # Such as a key of zero where unbinding divides.
                self._nengo_html_ = escape(f"The twin has no value: {error}")
            self._time = t

    def _twin(self, signals: list[np.ndarray], seconds: float) -> list[np.ndarray]:
        module = self._module
        if isinstance(module, CircuitModule):
            self._held = module.follow(signals, self._held or {}, seconds)
            return [self._held[node] for node in self._nodes]
        if isinstance(module, Memory):
            self._held = module.after(seconds, 0 if self._held is None else self._held, *signals)
            return [self._held]
        return [module.exact(*signals)]

    def _draw(self, decoded: list[np.ndarray], exact: list[np.ndarray]) -> str:
        rows = ["<tr><th></th><th></th><th style='color:#1f77b4'>spikes</th><th>exact</th></tr>"]
        pair, symbols = np.array([decoded[-1], exact[-1]]), self._symbols
        if pair.shape[1] == 1:
            rows.append(_bars("value", *pair[:, 0]))
        elif pair.shape[1] == symbols.algebra.size and symbols.count:
            names, scores = symbols.names, symbols.signals @ pair.T
            best = np.argsort(-scores.max(axis=1))[:_SYMBOLS]
            rows += [_bars(names[index], *scores[index]) for index in best]
        rows.append("<tr><th colspan=2>stage</th><th>error</th><th>cosine</th></tr>")
        for label, ours, twin in zip(self._labels, decoded, exact, strict=True):
            error, cosine = measures.relative_error(ours, twin), measures.cosine(ours, twin)
            name = escape(shorten(label))
            rows.append(f"<tr><td colspan=2>{name}<td>{error:.3f}<td>{cosine:.3f}</tr>")
        return (
            f"<table style='width:100%;margin-top:2em;table-layout:fixed'>{''.join(rows)}</table>"
        )


def _bars(name: str, decoded: float, exact: float) -> str:
    bars = "".join(
        f"<div style='height:6px;width:{np.clip(value, 0, 1):.0%};background:{colour}'></div>"
        for value, colour in [(decoded, "#1f77b4"), (exact, "#333")]
    )
    return f"<tr><td>{escape(shorten(name, 16))}<td>{bars}<td>{decoded:.2f}<td>{exact:.2f}</tr>"


def live(circuit: Circuit, trials: Mapping[str, Any], duration: float = 0.5) -> spa.Network:
    """A model for Nengo GUI that shows a circuit the trials in turn, again and again.

    It has the attributes ``circuit``, ``panel``, and ``sources``: a list with an item for each
    input, which can be set by hand through its pointer cloud or its slider.
    """
    signals, duration = circuit.signals(trials), checks.positive(duration, "duration")
    with spa.Network(seed=circuit.seed % 2**31) as model:
        model.circuit, model.sources = circuit.module(label="circuit"), []
        for name, port in model.circuit.named_inputs.items():
            rows, node = np.atleast_2d(signals[name]), circuit.inputs[name]
            if node.order == 1:
                with spa.Network(label=plain(name)) as source:
                    source.output = end = nengo.Node(size_in=node.size, label="output")
                    source.declare_output(end, Symbols(node.space).spa_vocabulary(model.vocabs))
                    shown = nengo.Node(nengo.processes.PresentInput(rows, duration), label="trials")
                    nengo.Connection(shown, end, synapse=None)
            else:
                source = end = nengo.Node(
                    lambda t, rows=rows: rows[int((t - 1e-6) / duration) % len(rows)],
                    label=plain(name),
                )
            nengo.Connection(end, port, synapse=None)
            model.sources.append(source)
        model.panel = Panel(model.circuit)
    return model
