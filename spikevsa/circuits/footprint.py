"""The memory that a circuit will take, checked as a whole before each step that allocates.

The bytes for each item are the growth of the peak resident memory with that item, rounded up.
``benchmarks/footprint.py`` sets the totals beside the measured peaks.
"""

from collections.abc import Iterable

import nengo
import numpy as np
from scipy import sparse

from spikevsa import checks
from spikevsa.circuits.expression import Expression
from spikevsa.circuits.module import Layout
from spikevsa.circuits.monitor import TRACED
from spikevsa.populations.bank import BYTES_PER_NEURON, Bank

# What a simulator adds to a network that has been made.
_NEURON, _SPARSE_WEIGHT, _DENSE_WEIGHT, _CONNECTION = 50, 100, 16, 10_000
_POPULATION = 2000  # It counts where populations have a few neurons each, as a clean-up's do.
# What each trial of a batch holds: a state and a current for a neuron, a double for the rest.
_NEURON_STATE, _DOUBLE = 12, 8
# A probed number is in the recorder's buffer, in its list and in the array made from that.
_PROBED_NUMBER, _PROBED_ROW = 3 * _DOUBLE, 150
_SCORES = 1000  # The small objects that a stage keeps for each trial.

_NEURAL = ("bind", "unbind", "recover_key", "dot", "bundle", "memory")
_FEWEST_PER_ELEMENT = 64  # No module of these has fewer neurons by default.


def check_default_sizes(nodes: Iterable[Expression]) -> None:
    """Refuse, from the signals' sizes alone, stages whose default neurons cannot fit."""
    elements = sum(
        max(each.size for each in (node, *node.args))
        for node in nodes
        if node.op in _NEURAL and all(arg.value is None for arg in node.args)
    )
    neurons = _FEWEST_PER_ELEMENT * elements
    checks.memory(neurons * BYTES_PER_NEURON, f"a circuit of over {neurons:,} neurons")


def check_layout(layout: Layout, trials: int = 0) -> None:
    """Refuse, before any neuron or trial is made, stages that cannot all fit together."""
    neurons = sum(layout.sizes.values())
    needed = neurons * BYTES_PER_NEURON + _result_bytes(layout, trials)
    needed += twin_bytes(layout.nodes, trials)
    checks.memory(needed, f"{neurons:,} neurons" + (f" and {trials:,} trials" if trials else ""))


def check_comparison(network: nengo.Network, layout: Layout, trials: int, steps: int) -> None:
    """Refuse to simulate a network that has been made, and to keep what its trials show."""
    traced = min(trials, TRACED) * steps * sum(node.size for node in layout.reported)
    kept = 2 * _DOUBLE * traced + _result_bytes(layout, trials)
    checks.memory(
        _simulation_bytes(network, steps, batch=1) + kept,
        f"{network.n_neurons:,} neurons and {trials:,} trials of {steps:,} steps",
    )


def check_batch(network: nengo.Network, batch: int, steps: int) -> None:
    """Refuse to simulate many copies of a network that has been made."""
    checks.memory(
        _simulation_bytes(network, steps, batch),
        f"{network.n_neurons:,} neurons and a batch of {batch:,} trials of {steps:,} steps",
    )


def twin_bytes(nodes: Iterable[Expression], trials: int) -> int:
    """Each changing node's exact value, and as much again for working on it."""
    return 2 * _DOUBLE * trials * sum(node.size for node in nodes if node.value is None)


def _result_bytes(layout: Layout, trials: int) -> int:
    """A stage lists its decoded signals, and ends with arrays of decoded, exact and ideal ones."""
    return trials * sum(4 * _DOUBLE * node.size + _SCORES for node in layout.reported)


def _simulation_bytes(network: nengo.Network, steps: int, batch: int) -> int:
    populations = sum(x.input.size_in for x in network.all_networks if isinstance(x, Bank))
    shared = _NEURON * network.n_neurons + _POPULATION * populations
    for connection in network.all_connections:
        weights = getattr(connection.transform, "init", ())
        each = _SPARSE_WEIGHT if sparse.issparse(weights) else _DENSE_WEIGHT
        shared += _CONNECTION + each * np.size(weights)  # A sparse size counts stored entries.
    recorded = sum(_PROBED_NUMBER * probe.size_in + _PROBED_ROW for probe in network.all_probes)
    return shared + batch * (_NEURON_STATE * network.n_neurons + steps * recorded)
