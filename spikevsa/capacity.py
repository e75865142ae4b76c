"""How much a bundle can hold: the chance of right recall, and the dimensions that it takes.

Recall here is the task of `simulate_recall`: bind random fillers to roles, bundle the pairs, unbind
one role, and take the nearest of all the fillers.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from spikevsa import algebras, checks
from spikevsa.algebras import Algebra
from spikevsa.algebras.matrices import TPR
from spikevsa.algebras.sparse import BSDCCDT, BSDCS, SparseCode
from spikevsa.algebras.vectors import unit

_NORMAL, _WEIGHTS = np.linspace(-6, 6, 241), np.exp(-(np.linspace(-6, 6, 241) ** 2) / 2)
_WEIGHTS /= _WEIGHTS.sum()
_REFERENCE, _MOST_PAIRS = 256, 64  # The dimension, and the most pairs, at which cues are sampled.
_LARGEST = 2**28
_FEW = 100  # In fewer dimensions cues are far from normal, and simulating them is quick.


@dataclass(frozen=True)
class Scores:
    """The exact distribution of ``offset`` plus a sum of ``terms`` random signs."""

    offset: int
    terms: int

    @property
    def mean(self) -> float:
        """The expected score."""
        return self.offset

    @property
    def std(self) -> float:
        """The standard deviation."""
        return math.sqrt(self.terms)

    def pmf(self, score: ArrayLike) -> np.ndarray:
        """The chance of exactly this score."""
        from scipy.stats import binom  # Slow to import, and seldom needed.

        return binom.pmf((np.asarray(score) - self.offset + self.terms) / 2, self.terms, 0.5)

    def cdf(self, score: ArrayLike) -> np.ndarray:
        """The chance of this score or a lower one."""
        from scipy.stats import binom

        return binom.cdf((np.asarray(score) - self.offset + self.terms) / 2, self.terms, 0.5)


def dot_products(dimensions: int) -> Scores:
    """The dot product of two random MAP-I atoms."""
    return Scores(0, checks.count(dimensions, "the dimension"))


def retrieval_scores(dimensions: int, pairs: int) -> tuple[Scores, Scores]:
    """In MAP-I, an unbound vector's dot product with the right filler, and with another."""
    n, pairs = checks.count(dimensions, "the dimension"), checks.count(pairs, "pairs")
    return Scores(n, n * (pairs - 1)), Scores(0, n * pairs)


def separating_dimensions(deviations: float, pairs: int, exact: bool = True) -> int:
    """The least MAP-I dimension that keeps both scores this many deviations from a common bound.

    ``exact=False`` gives the usual rule of thumb, a**2 (4 pairs - 3), which falls a little short.
    Neither counts the distractors; `least_dimensions` does.
    """
    pairs = checks.count(pairs, "pairs")
    factor = (math.sqrt(pairs) + math.sqrt(pairs - 1)) ** 2 if exact else 4 * pairs - 3
    return math.ceil(deviations**2 * factor - 1e-9)


def cleanup_probability(similarity: ArrayLike, dimensions: int, distractors: int) -> Any:
    """The chance that no random direction has a higher cosine than ``similarity``."""
    half, cosine = max(dimensions - 1, 1e-9) / 2, np.clip(similarity, -1, 1)
    return (1 - special.betainc(half, half, (1 - cosine) / 2)) ** distractors


def chance_level(algebra: Algebra, symbols: int, false_alarm: float) -> float:
    """The cosine that a random atom exceeds, with any of the symbols, at most at the given rate."""
    each = -math.expm1(math.log1p(-checks.probability(false_alarm, "false_alarm")) / symbols)
    if isinstance(algebra, SparseCode):  # Overlaps are whole numbers; stand between two of them.
        ones = algebra.ones
        beyond = special.bdtrc(np.arange(ones + 1), ones, ones / algebra.dimensions)
        return min(np.argmax(beyond <= each) + 0.5, ones - 0.5) / ones
    half = max(algebra.size - 1, 1e-9) / 2
    return float(1 - 2 * special.betaincinv(half, half, each))


def simulate_recall(
    algebra: Algebra,
    pairs: int,
    symbols: int,
    queries: int = 2000,
    seed: int = 0,
    normalize: bool = True,
    error: float = 0.0,
) -> float:
    """The share of right answers in the exact task. BSDC-CDT compares candidate bindings."""
    rng, right, asked = np.random.default_rng(seed), 0.0, 0
    thins = isinstance(algebra, BSDCCDT)
    while asked < checks.count(queries, "queries"):
        fillers = algebra.random(symbols, rng)
        chosen = rng.integers(symbols, size=(pairs, 100 if thins else max(1, 50 // pairs)))
        # Fresh roles for each bundle, where that is cheap: in few dimensions their luck counts.
        roles = algebra.random(pairs if thins or algebra.clean_keys else chosen.size, rng)
        roles = roles.reshape(pairs, -1, algebra.dimensions)
        bundles = algebra.bundle(algebra.bind(fillers[chosen], roles), normalize)
        if thins:
            scores, chosen = (
                algebra.search(bundles, algebra.bind(fillers, roles[0]))[None],
                chosen[:1],
            )
        else:
            cues = algebra.unbind(bundles, roles)
            if error:
                signals = algebra.to_signal(cues)
                noise = error * unit(rng.standard_normal(signals.shape))
                cues = algebra.from_signal(unit(signals) + noise)
            scores = algebra.search(cues, fillers)
        best = scores >= scores.max(axis=-1, keepdims=True) - 1e-12
        right += (np.take_along_axis(best, chosen[..., None], -1)[..., 0] / best.sum(axis=-1)).sum()
        asked += chosen.size
    return right / asked


def predict_recall(
    algebra: Algebra, pairs: int, symbols: int, error: float = 0.0, normalize: bool = True
) -> float:
    """The chance of a right answer. ``error`` is the neurons' relative error on the unbound vector.

    Sparse codes and TPR leave so wide a margin around the right filler that ``error`` is ignored.
    """
    pairs, symbols = checks.count(pairs, "pairs"), checks.count(symbols, "symbols")
    if not 0 <= error < math.inf:
        raise ValueError(f"the neurons' error must be zero or more, not {error!r}")
    if isinstance(algebra, TPR):
        return _tensor_recall(algebra.dimensions, pairs, symbols)
    if isinstance(algebra, BSDCCDT):
        return _simulated(algebra, pairs, symbols)
    if isinstance(algebra, SparseCode):
        return _sparse_recall(algebra, pairs, symbols)
    estimate = _dense_recall(algebra, pairs, symbols, error, normalize)
    if algebra.size < _FEW and estimate > 0.02 and symbols <= 20_000:
        return _simulated(algebra, pairs, symbols, 8000, normalize=normalize, error=error)
    return estimate


def _dense_recall(
    algebra: Algebra, pairs: int, symbols: int, error: float, normalize: bool
) -> float:
    """Takes the cue's cosine as normal after Fisher's transform, and distractors as uniform."""
    known = type(algebra) in algebras.ALGEBRAS.values()
    reference = algebras.algebra(algebra.name, _REFERENCE) if known else algebra
    sampled = min(pairs, _MOST_PAIRS)
    cosine, spread = _cue_statistics(reference, sampled, normalize)
    cosine *= math.sqrt((sampled + 0.5) / (pairs + 0.5))
    spread *= math.sqrt(reference.size / algebra.size)
    cosines = np.tanh(np.arctanh(min(cosine, 1 - 1e-9)) + spread * _NORMAL)
    cosines = (
        cosines + error * _NORMAL[:, None] / math.sqrt(algebra.size) if error else cosines[None]
    )
    right = (
        cleanup_probability(cosines / math.hypot(1, error), algebra.size, symbols - 1) @ _WEIGHTS
    )
    return float(right @ _WEIGHTS if error else right[0])


@lru_cache(maxsize=256)
def _cue_statistics(algebra: Algebra, pairs: int, normalize: bool) -> tuple[float, float]:
    """The typical cosine between a cue and its filler, and the spread of its Fisher transform."""
    rng, bundles = np.random.default_rng(0), max(20, (3000 + 200 * pairs) // pairs)
    values = algebra.random(pairs * bundles, rng).reshape(pairs, bundles, -1)
    keys = algebra.random(pairs * (1 if algebra.clean_keys else bundles), rng)
    keys = keys.reshape(pairs, -1, algebra.dimensions)
    cues = algebra.unbind(algebra.bundle(algebra.bind(values, keys), normalize), keys)
    z = np.arctanh(algebra.similarity(cues, values).clip(-1 + 1e-9, 1 - 1e-9))
    return float(np.tanh(z.mean())), float(z.std())


def _first_among_equals(tie: np.ndarray, symbols: int) -> np.ndarray:
    """The chance of being picked if each of the other symbols ties with this chance."""
    tie = np.clip(tie, 1e-300, 1 - 1e-12)
    return -np.expm1(symbols * np.log1p(-tie)) / (symbols * tie)


def _sparse_recall(algebra: SparseCode, pairs: int, symbols: int) -> float:
    """The cue covers the right filler's ones, so it fails only by covering another's too."""
    ones, d = algebra.ones, algebra.dimensions
    if isinstance(algebra, BSDCS):
        filled = _occupancy(d, ones, pairs)
        covers = np.arange(ones, d + 1)[filled[ones:] > 1e-12]
        log_tie = special.betaln(d - ones + 1, ones) - special.betaln(covers - ones + 1, ones)
        return float(filled[covers] @ _first_among_equals(np.exp(log_tie), symbols))
    filled = _occupancy(d // ones, 1, pairs)[1:]
    shares = np.log(np.arange(1, len(filled) + 1) / len(filled))
    mean = filled @ shares
    log_tie = ones * mean + math.sqrt(ones * filled @ (shares - mean) ** 2) * _NORMAL
    return float(_first_among_equals(np.exp(log_tie), symbols) @ _WEIGHTS)


def _occupancy(places: int, each: int, draws: int) -> np.ndarray:
    """How many places ``draws`` random sets of ``each`` fill, as a rounded normal distribution."""
    empty = (1 - each / places) ** draws
    both = max(0.0, (1 - each / places) * (1 - each / max(places - 1, 1))) ** draws
    variance = places * empty + places * (places - 1) * both - (places * empty) ** 2
    edges = np.arange(places) + 0.5 - places * (1 - empty)
    below = special.ndtr(edges / math.sqrt(max(variance - 1 / 12, variance / 2, 1e-12)))
    below[:each] = 0
    return np.diff(below, prepend=0, append=1)


def _tensor_recall(d: int, pairs: int, symbols: int) -> float:
    """TPR's cross-talk lies along the other fillers, which only a simulation captures."""
    if d > 64 and pairs <= d:  # Cross-talk then adds at most its own length to the cue.
        return float(cleanup_probability(math.sqrt(d / (d + pairs)), d, symbols - 1))
    return _simulated(algebras.algebra("tpr", d), pairs, symbols)


@lru_cache(maxsize=256)
def _simulated(
    algebra: Algebra, pairs: int, symbols: int, queries: int = 3000, **options: Any
) -> float:
    checks.memory(40 * (symbols + 100 * pairs) * algebra.signal_size(2), f"simulating {algebra}")
    return simulate_recall(algebra, pairs, symbols, queries, **options)


def _root(name: str | type[Algebra]) -> int:
    return 2 if algebras.algebra(name, 16).name in ("vtb", "tvtb", "bsdc-seg") else 1


def allowed_dimensions(name: str, least: int) -> int:
    """The first dimension from ``least`` on that suits an algebra: a square, for some."""
    return (math.isqrt(least - 1) + 1) ** 2 if _root(name) == 2 else least


def least_dimensions(
    name: str | type[Algebra],
    pairs: int,
    symbols: int,
    recall: float = 0.99,
    error: float = 0.0,
    normalize: bool = True,
) -> int:
    """The least dimension of the algebra at which `predict_recall` reaches ``recall``."""
    checks.probability(recall, "recall")
    power = _root(name)
    is_simulated = algebras.algebra(name, 16).name in ("tpr", "bsdc-cdt")
    precision = 16 if is_simulated else _LARGEST  # Simulations are slow.

    def enough(root: int) -> bool:
        return (
            predict_recall(algebras.algebra(name, root**power), pairs, symbols, error, normalize)
            >= recall
        )

    low, high = 1, 2 if power == 2 or is_simulated else 128
    while not enough(high):
        low, high = high, 2 * high
        if high**power > _LARGEST:
            raise ValueError(f"no dimension up to {_LARGEST:,} gives a recall of {recall}")
    while high - low > max(1, high // precision):
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high**power
