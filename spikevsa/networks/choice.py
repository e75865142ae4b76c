"""What a clean-up decides, computed exactly."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from nengo_spa import SemanticPointer
from numpy.typing import ArrayLike

from spikevsa import capacity, checks
from spikevsa.algebras.vectors import as_vectors, unit
from spikevsa.networks.adapter import Space, Symbols


class Choice:
    """The twin of `Cleanup`, whose parameters it has."""

    def __init__(
        self,
        vocab: Space,
        mapping: Mapping[str, Any] | Iterable[str] | None = None,
        forced: bool = False,
        multiple: bool = False,
        false_alarm: float = 0.01,
        output_vocab: Space | None = None,
    ) -> None:
        if forced and multiple:
            raise ValueError("a Cleanup cannot be both forced and multiple")
        if isinstance(mapping, str):
            raise TypeError(f"mapping must be a dictionary or a list of names, not {mapping!r}")
        symbols, self.forced, self.multiple = Symbols(vocab), forced, multiple
        self.names = names = symbols.names if mapping is None else list(dict.fromkeys(mapping))
        if not names:
            raise ValueError("a Cleanup needs a vocabulary with at least one symbol")
        checks.memory(40 * len(names) * symbols.algebra.size, f"cleaning up {len(names):,} symbols")
        keys = symbols.signals if mapping is None else _signals(symbols, names)
        self.outputs = symbols if output_vocab is None else Symbols(output_vocab)
        self.directions, self.values = unit(keys), keys
        if isinstance(mapping, Mapping) or output_vocab is not None:
            wanted = mapping.values() if isinstance(mapping, Mapping) else names
            self.values = _signals(self.outputs, wanted)
        self.threshold = capacity.chance_level(symbols.algebra, len(names), false_alarm)

    def select(self, cue: ArrayLike) -> np.ndarray:
        """1 for each symbol that a signal brings out, and 0 for the others."""
        cue = as_vectors(cue, self.directions.shape[1], "signal")
        cosines = unit(cue) @ self.directions.T
        chosen = cue.any(axis=-1, keepdims=True) & (self.forced | (cosines > self.threshold))
        if not self.multiple:
            chosen = chosen & (np.arange(cosines.shape[-1]) == cosines.argmax(-1, keepdims=True))
        return chosen.astype(float)

    def __call__(self, cue: ArrayLike) -> np.ndarray:
        """The output signal for an input signal."""
        cue = as_vectors(cue, self.directions.shape[1], "signal")
        rows = cue.reshape(-1, cue.shape[-1])
        parts = np.array_split(rows, 1 + len(rows) * len(self.names) // 2**24)
        outputs = np.concatenate([self.select(part) @ self.values for part in parts])
        return outputs.reshape(*cue.shape[:-1], self.values.shape[1])


def _signals(symbols: Symbols, items: Iterable[Any]) -> np.ndarray:
    """Names and vectors as signals; numbers of another length as they are."""
    rows = []
    for item in items:
        is_symbol = (
            isinstance(item, str | SemanticPointer) or np.size(item) == symbols.algebra.dimensions
        )
        rows.append(
            symbols.signal(item)
            if is_symbol
            else as_vectors(np.ravel(item), np.size(item), "output")
        )
    if len(lengths := {len(row) for row in rows}) > 1:
        raise ValueError(f"the mapping's outputs have different lengths: {sorted(lengths)}")
    return np.array(rows)
