"""A circuit's stages and their sizes, and the Nengo network that is built from them."""

from collections.abc import Mapping, Sequence
from typing import Any

import nengo
import numpy as np

from spikevsa.circuits.expression import Expression, Input
from spikevsa.circuits.stages import Linear, Neural, Values, plan_stage
from spikevsa.networks import Memory
from spikevsa.networks.adapter import Symbols
from spikevsa.networks.module import SYNAPSE, Module, connect
from spikevsa.text import plain

_READING = 0.045  # Seconds for the read-out's lowpass to settle.


class Layout:
    """How each node is computed, and with how many neurons."""

    def __init__(self, outputs: Mapping[str, Expression], nodes: list[Expression], values: Values):
        self.outputs, self.nodes = outputs, nodes
        self.stages = {x: plan_stage(x, values) for x in nodes if x.value is None and x.args}
        self.neural = {x: stage for x, stage in self.stages.items() if isinstance(stage, Neural)}
        self.sizes = {x: stage.budget.default for x, stage in self.neural.items()}
        self.delays: dict[Expression, float] = {}
        for node in nodes:
            own = self.neural[node].delay if node in self.neural else 0.0
            self.delays[node] = own + max([0.0, *(self.delays[arg] for arg in node.args)])
        self.settling = max(self.delays.values()) + _READING
        shown = {*outputs.values(), *self.neural, *(x.args[0] for x in nodes if x.op == "cleanup")}
        self.reported = [
            x
            for x in nodes
            if x in shown or (x in self.stages and (x.is_named or x.op == "unbind"))
        ]

    def scale(self, share: float) -> None:
        """Give each stage this share of its default size. Clean-ups keep theirs."""
        for node, stage in self.neural.items():
            default, least = stage.budget
            self.sizes[node] = default if node.op == "cleanup" else max(least, int(share * default))

    def fit(self, n_neurons: int) -> None:
        """Share a budget out. Clean-ups keep their size if they take no more than half of it."""
        budgets = {node: stage.budget for node, stage in self.neural.items()}
        if n_neurons < (least := sum(budget.least for budget in budgets.values())):
            raise ValueError(f"this circuit needs at least {least:,} neurons, not {n_neurons:,}")
        fixed = {node: b for node, b in budgets.items() if node.op == "cleanup"}
        if 2 * sum(b.default - b.least for b in fixed.values()) > n_neurons - least:
            fixed = {}
        spare = n_neurons - least - sum(b.default - b.least for b in fixed.values())
        wanted = sum(b.default - b.least for node, b in budgets.items() if node not in fixed)
        for node, (default, low) in budgets.items():
            self.sizes[node] = default if node in fixed else low + spare * (default - low) // wanted


class CircuitModule(Module):
    """A circuit in neurons. ``named_inputs`` and ``named_outputs`` hold its ports.

    A port is also an attribute, unless its name means something else to Nengo or Nengo GUI.
    """

    def __init__(self, layout: Layout, seed: int | None = None, **network: Any) -> None:
        spaces = [x.space for x in [*layout.outputs.values(), *layout.nodes] if x.space is not None]
        super().__init__(spaces[0], seed, **network)
        self.layout = layout
        self._signals: dict[Expression, nengo.Node] = {}
        self._modules: dict[Expression, Module] = {}
        self.named_inputs: dict[str, nengo.Node] = {}
        self.named_outputs: dict[str, nengo.Node] = {}
        with self:
            for node in layout.nodes:
                if isinstance(node, Input):
                    self.named_inputs[node.name] = port = self._signal(node)
                    self.declare_input(port, self._vocabulary(node))
                    self.input_ports += (port,)
                elif node in layout.stages:
                    self._add(node, layout.stages[node])
            for name, node in layout.outputs.items():
                self.named_outputs[name] = port = nengo.Node(size_in=node.size, label=plain(name))
                nengo.Connection(self._signal(node), port, synapse=None)
                self.declare_output(port, self._vocabulary(node))
        for name, port in [*self.named_outputs.items(), *self.named_inputs.items()]:
            if not hasattr(self, name) and name not in ("inputs", "outputs"):
                setattr(self, name, port)

    def stage(self, node: Expression) -> tuple[nengo.Node, Module | None]:
        """The Nengo node that carries a part of the expression, and the module that computes it."""
        return self._signal(node), self._modules.get(node)

    def follow(self, signals: Sequence[np.ndarray], before: Values, seconds: float) -> Values:
        """The twin of every part, some time after it was ``before``, given the inputs' signals."""
        values: Values = {}
        arriving = iter(signals)
        for node in self.layout.nodes:
            operands = [values[arg] for arg in node.args]
            if isinstance(memory := self._modules.get(node), Memory):
                values[node] = memory.after(seconds, before.get(node, 0), *operands)
            else:
                values[node] = next(arriving) if node.op == "input" else node.function(*operands)
        return values

    def _vocabulary(self, node: Expression) -> Any:
        return Symbols(node.space).spa_vocabulary(self.vocabs) if node.order == 1 else None

    def _signal(self, node: Expression) -> nengo.Node:
        if node not in self._signals:
            size = {"size_in": node.size} if node.value is None else {"output": node.value}
            self._signals[node] = nengo.Node(label=plain(node.label), **size)
        return self._signals[node]

    def _add(self, node: Expression, stage: Linear | Neural) -> None:
        if isinstance(stage, Linear):
            for operand, chain in stage.terms:
                connect(self._signal(operand), self._signal(node), chain)
            return
        module = stage.kind(
            **stage.arguments, n_neurons=self.layout.sizes[node], label=plain(node.label)
        )
        self._modules[node] = module
        for (operand, gain), port in zip(stage.operands, module.input_ports, strict=False):
            synapse = SYNAPSE if self.layout.delays[operand] else None
            scale = {} if np.isclose(gain, 1) else {"transform": gain}
            nengo.Connection(self._signal(operand), port, synapse=synapse, **scale)
        if node.order == 1:  # So that Nengo GUI shows this stage with the user's symbols.
            module.declare_output(module.output, self._vocabulary(node))
        nengo.Connection(module.output, self._signal(node), transform=stage.gain, synapse=None)
