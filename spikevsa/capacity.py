"""How likely clean-up is to be right, and how many dimensions that takes."""

import math

import numpy as np
from scipy import special

from spikevsa import checks


def cleanup_probability(similarity: float, dimensions: int, distractors: int) -> float:
    """The chance that no random distractor has a higher cosine than ``similarity``."""
    half = (dimensions - 1) / 2
    return float(special.betainc(half, half, (1 + similarity) / 2) ** distractors)


def chance_level(dimensions: int, symbols: int, false_alarm: float) -> float:
    """The cosine that a random cue exceeds, with any of the symbols, at the given rate."""
    checks.probability(false_alarm, "false_alarm")
    each, half = -math.expm1(math.log1p(-false_alarm) / symbols), max(dimensions - 1, 1e-9) / 2
    return float(1 - 2 * special.betaincinv(half, half, each))


def least_dimensions(pairs: int, symbols: int, recall: float) -> int:
    """The least dimension at which a role in a bundle of pairs finds its filler often enough."""
    z = np.linspace(-8, 8, 801)
    weights = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum()
    margins = np.linspace(0, 12, 1201)
    right = special.ndtr(margins[:, None] + z) ** (symbols - 1) @ weights
    return math.ceil((pairs + 1) * margins[np.searchsorted(right, recall)] ** 2)
