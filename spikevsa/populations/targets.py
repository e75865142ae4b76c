"""The scalar functions that populations compute, and the inputs they are designed for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr


class Bump(NamedTuple):
    """A Gaussian part of an input distribution, folded onto the positive side."""

    weight: float
    spread: float
    centre: float = 0.0


@dataclass(frozen=True)
class Target:
    """What a population is for. Everything describes inputs x >= 0.

    ``mirror`` is 1 for an even function, -1 for an odd one, and 0 for one that is zero below zero.
    ``loss`` weights the squared error. Rate limits hold on average over the ``usual`` inputs.
    ``width`` is a first guess at the input that takes a neuron from threshold to its peak rate.
    With ``any_offset`` a constant error costs nothing, because the user subtracts two populations.
    ``gain_spread`` is the range of the logarithm of the gains, around their design. An
    ``unbounded`` function goes on rising where its neurons no longer can.
    """

    function: Callable[[np.ndarray], np.ndarray]
    mirror: int
    loss: tuple[Bump, ...]
    usual: tuple[Bump, ...]
    width: float = 1.0
    mean_rate: float = 24.75
    time_above_peak: float = 0.0097
    any_offset: bool = False
    gain_spread: float = 0.15
    unbounded: bool = False

    def sample(self, cells: int) -> tuple[np.ndarray, ...]:
        """Cell edges, finer near zero; then each cell's centre, value, loss and usual share."""
        end = max(bump.centre + 4 * bump.spread for bump in self.loss)
        edges = self.width * np.sinh(np.linspace(0, np.arcsinh(end / self.width), cells + 1))
        centres = (edges[1:] + edges[:-1]) / 2
        loss, usual = _mass(self.loss, edges), _mass(self.usual, edges)
        return edges, centres, self.function(centres), loss, usual / usual.sum()

    def exact(self, x: np.ndarray) -> np.ndarray:
        """The function on inputs of either sign."""
        return self.function(np.abs(x)) * np.where(x < 0, self.mirror, 1)


def _mass(bumps: tuple[Bump, ...], edges: np.ndarray) -> np.ndarray:
    beyond = [w * (ndtr((c - edges) / s) + ndtr((-c - edges) / s)) for w, s, c in bumps]
    return -np.diff(np.sum(beyond, axis=0))


def _outliers(reach: float, weight: float, power: int) -> tuple[Bump, ...]:
    """Equal weight on the relative error of x**power in every octave from 4 to ``reach``."""
    centres = np.geomspace(4, reach, int(2 * np.log2(reach / 4)) + 2) if reach > 4 else ()
    return tuple(Bump(weight / c ** (2 * power), c / 6, c) for c in centres)


# Weights on the relative error of a product, by the length of one operand. The other has length 1.
_LENGTHS = {0.3: 0.0005, 1: 1.0, 2: 0.001, 3: 0.009, 4: 0.0005}


def square(bipolar: bool = False, reach: float = 0) -> Target:
    """x**2, where x is (a + b) / sqrt(2) or (a - b) / sqrt(2) and atoms give a, b unit variance.

    ``bipolar`` atoms give only +-1. ``reach`` is the largest x that structured vectors give.
    """
    loss = [Bump(w / n**2, np.sqrt((1 + n**2) / 2)) for n, w in _LENGTHS.items()]
    usual = [loss[1]]
    outliers = _outliers(reach, 0.03, 2)
    if bipolar:
        usual = [Bump(0.5, 0.07), Bump(0.5, 0.07, np.sqrt(2))]
        loss = [*usual, loss[0], Bump(0.15, 1), *loss[2:], *outliers]
        return Target(
            np.square, 1, tuple(loss), tuple(usual), 1.7, 50, any_offset=True, unbounded=True
        )
    loss += outliers
    return Target(
        np.square, 1, tuple(loss), tuple(usual), any_offset=True, gain_spread=0.25, unbounded=True
    )


def _scales(power: int) -> tuple[Bump, ...]:
    """Equal weight on the relative error of x**power, for Gaussians of spread 1/4 to 4."""
    return tuple(Bump(s ** (-2 * power), s) for s in (0.25, 0.5, 1, 2, 4))


def _reciprocal_of_shortfall(x: np.ndarray) -> np.ndarray:
    length = np.maximum(LONGEST - x, 0)
    return np.minimum(1 / np.maximum(length, 0.2) - 1 / LONGEST, (length - 0.02).clip(0) * 30)


def _reciprocal(x: np.ndarray) -> np.ndarray:
    return np.minimum(x / 0.4**2, 1 / np.maximum(x, 0.4))


def _identity(x: np.ndarray) -> np.ndarray:
    return x


_UNIT = (Bump(1, 1),)
_ABOUT_ONE = (Bump(1, 0.2, 1),)
_RANGE, LONGEST = np.geomspace(0.23, 4.3, 13), 6.0  # Lengths of vectors, against their usual one.

IDENTITY = Target(
    _identity, -1, (Bump(1, 1), Bump(0.1, 0.3), Bump(0.02, 3)), _UNIT, mean_rate=50, unbounded=True
)
RECTIFIED = replace(IDENTITY, mirror=0, mean_rate=100, time_above_peak=0.02)
# 1 / x for elements near +-1. It returns to zero at zero.
INVERSE = Target(
    _reciprocal, -1, (Bump(1, 0.12, 1), Bump(0.1, 0.35, 1)), _ABOUT_ONE, 0.5, np.inf, np.inf
)
# One element's part in the squared length of a vector, and the length from their mean.
ENERGY = Target(np.square, 1, _scales(2), _UNIT)
ROOT = Target(
    np.sqrt, 0, tuple(Bump(n**-2, n**2 / 4, n**2) for n in _RANGE), _ABOUT_ONE, 0.3, 200, 0.03
)
# 1 / length - 1 / LONGEST, of the input LONGEST - length: a falling function needs neurons that
# fire below their thresholds. It returns to zero for a vector of no length. Its usual input lies
# far above most thresholds, so a limit on the peak rate would leave the optimiser no good design.
RECIPROCAL = Target(
    _reciprocal_of_shortfall,
    0,
    (Bump(0.01, 0.03, LONGEST), *(Bump(n**2, n / 8, LONGEST - n) for n in _RANGE)),
    (Bump(1, 0.1, LONGEST - 1),),
    5,
    200,
    np.inf,
)


@dataclass(frozen=True)
class _Ramp:
    start: float
    end: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.clip((x - self.start) / (self.end - self.start), 0, 1)


def ramp(start: float, end: float, reach: float, mirror: int = 0) -> Target:
    """0 up to ``start``, 1 from ``end`` to ``reach``: neurons saturating, with no rate limit."""
    centres = np.geomspace(end, reach, 8)
    loss = (Bump(0.5, end), *(Bump(1 / 8, c / 3, c) for c in centres))
    return Target(_Ramp(start, end), mirror, loss, loss, (end - start) / 2, np.inf, np.inf)


def switch(start: float, end: float, reach: float, mirror: int = 0, width: float = 8) -> Target:
    """A `ramp` whose inputs are seldom on its slope, so that only its plateau has to be quiet.

    Fully saturated neurons all fire at one rate and in step. Lower, more varied gains prevent that.
    """
    return replace(ramp(start, end, reach, mirror), width=width * (end - start), gain_spread=1.5)
