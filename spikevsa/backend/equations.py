"""The neuron equations, written for scalars and compiled for SIMD lanes.

Nengo's LIF interpolates spike times with ``expm1`` and ``log1p``. Keeping the refractory time r as
``hold = exp(r / tau_rc) - 1`` gives the same dynamics with neither. With
``leak = 1 - exp(-dt / tau_rc)``, taking dt from r takes ``leak * (1 + hold)`` from ``hold``. Where
that would leave it negative, its size is the share of the way to the current that the voltage goes
in the free part of the step. A spike sets ``hold`` from a ratio of voltages. Both numbers are kept
as differences from 1, which float32 would round away when ``tau_rc`` is long.
"""

import math
from typing import Any

import nengo
import numpy as np

LIF, LIF_RATE, SPIKING_RELU, RELU = range(4)
KINDS = {
    nengo.LIF: LIF,
    nengo.LIFRate: LIF_RATE,
    nengo.SpikingRectifiedLinear: SPIKING_RELU,
    nengo.RectifiedLinear: RELU,
}

# Single precision, so that a literal never widens a float32 computation.
_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-12)
_LONGEST_HOLD = 20.0  # In membrane time constants; beyond this ``hold`` could overflow.


def can_compile(neurons: nengo.neurons.NeuronType, dt: float, voltage: np.ndarray | None) -> bool:
    """Whether `step_neurons` reproduces this neuron type from this initial voltage."""
    if type(neurons) is nengo.LIF and voltage is not None:
        return neurons.tau_ref + dt < _LONGEST_HOLD * neurons.tau_rc and voltage.max() <= 1
    return type(neurons) in KINDS


def constants(neurons: nengo.neurons.NeuronType, dt: float) -> tuple[float, float, float, float]:
    """The factor from `step_neurons`'s activity to Nengo's output, then its ``a``, ``b``, ``c``."""
    kind = KINDS[type(neurons)]
    if kind == LIF:
        leak = -math.expm1(-dt / neurons.tau_rc)
        full_hold = math.expm1((neurons.tau_ref + dt) / neurons.tau_rc)
        return neurons.amplitude / dt, leak, full_hold, neurons.min_voltage
    if kind == LIF_RATE:
        return neurons.amplitude, neurons.tau_ref, neurons.tau_rc, 0.0
    return neurons.amplitude / (dt if kind == SPIKING_RELU else 1), dt, 0.0, 0.0


def step_neurons(
    kind: int, current: Any, voltage: Any, hold: Any, a: Any, b: Any, c: Any
) -> tuple[Any, Any, Any]:
    """Advance one step without branching on data. Returns (activity, voltage, hold)."""
    if kind == LIF:
        leak, full_hold, floor = a, b, c
        decay = _ONE - leak
        hold = max(hold * decay - leak, _ZERO)
        voltage = voltage + (current - voltage) * max(leak - hold * decay, _ZERO)
        spiked = voltage > _ONE
        overshoot = (voltage - _ONE) / max(current - _ONE, _TINY)
        hold = max(hold, (full_hold - (_ONE + full_hold) * overshoot) * spiked)
        voltage = max(voltage, floor)
        return _ONE * spiked, voltage - voltage * spiked, hold
    if kind == LIF_RATE:
        tau_ref, tau_rc = a, b
        period = tau_ref + tau_rc * math.log1p(_ONE / max(current - _ONE, _TINY))
        return (current > _ONE) / period, voltage, hold
    rate = max(current, _ZERO)
    if kind == SPIKING_RELU:
        voltage = voltage + rate * a
        spikes = math.floor(voltage)
        return _ONE * spikes, voltage - spikes, hold
    return rate, voltage, hold
