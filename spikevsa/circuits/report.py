"""How far each stage of a model is from its twin, and why."""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from spikevsa import checks, measures
from spikevsa.text import shorten
from spikevsa.vocabulary import UnknownSymbolError, Vocabulary

if TYPE_CHECKING:
    import pandas as pd

    from spikevsa.figures import Figure

_MOSTLY = 0.5  # Spike noise takes a channel out of range now and then, but not for this long.
_FORMATS = {
    "neurons": "{:,}",
    **dict.fromkeys(
        ["cosine", "length_ratio", "crosstalk", "error", "distortion", "noise"], "{:.3f}"
    ),
    "saturation": "{:.1%}",
    "latency": "{:.3f}",
    **dict.fromkeys(["spikes", "synaptic_events"], "{:,.0f}"),
}


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


@dataclass(frozen=True, eq=False)
class Stage:
    """One stage's signals and counts, with a row for each trial, and the measures made from them.

    Errors are relative to the twin's length, and absolute for plain numbers or a twin of zero.
    """

    label: str
    operation: str
    neurons: int
    synapses: int
    dt: float = field(repr=False)
    decoded: np.ndarray = field(repr=False)  # The mean over the scored steps.
    exact: np.ndarray = field(repr=False)
    ideal: np.ndarray = field(repr=False)  # The twin without cross-talk.
    variance: np.ndarray = field(repr=False)
    saturated: np.ndarray = field(repr=False)
    latencies: np.ndarray = field(repr=False)
    spike_counts: np.ndarray = field(repr=False)
    event_counts: np.ndarray = field(repr=False)
    traces: np.ndarray = field(repr=False)  # (first trials, steps, size)
    rasters: np.ndarray = field(repr=False)  # (first trials, steps, sampled neurons)

    def relative(self, distances: np.ndarray, signals: np.ndarray) -> np.ndarray:
        """Distances as shares of the lengths of these signals."""
        lengths = np.linalg.norm(signals, axis=-1)
        return distances / np.where((lengths > 1e-9) & (signals.shape[-1] > 1), lengths, 1)

    @property
    def errors(self) -> np.ndarray:
        """Each trial's `error`."""
        squares = np.sum((self.decoded - self.exact) ** 2, axis=1) + self.variance
        return self.relative(np.sqrt(squares), self.exact)

    @property
    def error(self) -> float:
        """The neurons' error against the twin. Its square is distortion's plus noise's."""
        return _rms(self.errors)

    @property
    def distortion(self) -> float:
        """The part of the error that stays after averaging over time."""
        return _rms(self.relative(np.linalg.norm(self.decoded - self.exact, axis=1), self.exact))

    @property
    def noise(self) -> float:
        """The part of the error that varies from step to step."""
        return _rms(self.relative(np.sqrt(self.variance), self.exact))

    @property
    def crosstalk(self) -> float:
        """The algebra's error: how far the twin is from what was meant."""
        return _rms(self.relative(np.linalg.norm(self.exact - self.ideal, axis=1), self.ideal))

    @property
    def cosine(self) -> float:
        """The mean cosine between the decoded and the exact signal, where that is not zero."""
        return self._where_present(measures.cosine(self.decoded, self.exact))

    @property
    def length_ratio(self) -> float:
        """The mean of the decoded length over the exact one, where that is not zero."""
        decoded, exact = np.linalg.norm([self.decoded, self.exact], axis=-1)
        return self._where_present(decoded / np.maximum(exact, 1e-9))

    def _where_present(self, values: np.ndarray) -> float:
        present = np.linalg.norm(self.exact, axis=1) > 1e-9
        return float(values[present].mean()) if present.any() else np.nan

    @property
    def saturation(self) -> float:
        """The share of the scored time in which any population's input lies beyond its range."""
        return float(self.saturated.mean())

    @property
    def latency(self) -> float:
        """The median time from a trial's start to within 20% of the settled value, in seconds."""
        return float(np.median(self.latencies))

    @property
    def spikes(self) -> float:
        """The spikes in one trial."""
        return float(self.spike_counts.mean())

    @property
    def synaptic_events(self) -> float:
        """The uses of a weight in one trial."""
        return float(self.event_counts.mean())

    @property
    def firing(self) -> dict[str, float]:
        """`measures.firing` of the neurons in the raster, a sample of the stage's largest bank."""
        return measures.firing(np.concatenate(self.rasters), self.dt)

    def names(self, vocab: Vocabulary) -> list[str | None]:
        """The symbol that the neurons put out in each trial, or None if there was no single one."""
        decoded = vocab.algebra.from_signal(self.decoded)
        names, signals = vocab.cleanup(decoded), vocab.algebra.to_signal(vocab.nearest(decoded))
        is_clean = measures.cosine(self.decoded, signals) > 0.95
        is_clean &= measures.relative_error(self.decoded, signals) < 0.5
        return [name if clean else None for name, clean in zip(names, is_clean, strict=True)]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The `Stage` of each step of a model. Index it by a stage's label or an output's name."""

    stages: list[Stage]
    outputs: Mapping[str, Stage]
    duration: float  # Of one trial, in seconds.

    def __getitem__(self, label: str) -> Stage:
        known = {stage.label: stage for stage in reversed(self.stages)} | dict(self.outputs)
        if label not in known:
            raise UnknownSymbolError(label, known)
        return known[label]

    @property
    def output(self) -> Stage:
        """The first output's stage."""
        return next(iter(self.outputs.values()))

    @property
    def neurons(self) -> int:
        """The neurons of all stages."""
        return sum(stage.neurons for stage in self.stages)

    @property
    def spikes(self) -> float:
        """The spikes of all stages in one trial."""
        return sum(stage.spikes for stage in self.stages)

    @property
    def saturated(self) -> list[Stage]:
        """The stages that were beyond their range for most of the scored time of some trial."""
        return [stage for stage in self.stages if (stage.saturated > _MOSTLY).any()]

    def warnings(self) -> list[str]:
        """A sentence for each saturated stage."""
        return [
            f"{shorten(stage.label, 36)} saturated in {np.sum(stage.saturated > _MOSTLY)} of "
            f"{len(stage.saturated)} trials: its input was beyond the range of its neurons."
            for stage in self.saturated
        ]

    def to_frame(self) -> "pd.DataFrame":
        """One row of measures for each stage."""
        import pandas as pd  # Slow to import.

        rows = [{name: getattr(stage, name) for name in _FORMATS} for stage in self.stages]
        labels = [shorten(stage.label, 36) for stage in self.stages]
        return pd.DataFrame(rows, pd.Index(labels, name="stage"))

    def cost(self, joules_per_event: float | None = None) -> "pd.DataFrame":
        """What one trial takes, by stage and in total; with your hardware's figure, its energy."""
        frame = self.to_frame()[["neurons", "spikes", "synaptic_events"]].reset_index()
        frame.insert(2, "synapses", [stage.synapses for stage in self.stages])
        frame.loc[len(frame)] = ["total", *(frame[name].sum() for name in frame.columns[1:])]
        if joules_per_event is not None:
            frame["joules"] = frame.synaptic_events * checks.positive(joules_per_event, "energy")
        return frame.set_index("stage")

    def _formatted(self) -> "pd.DataFrame":
        return self.to_frame().apply(lambda column: column.map(_FORMATS[str(column.name)].format))

    def __repr__(self) -> str:
        return "\n".join([self._formatted().rename_axis(None).to_string(), *self.warnings()])

    def _repr_html_(self) -> str:
        no_maths = "tex2jax_ignore mathjax_ignore"
        notes = (f'<p class="{no_maths}">{html.escape(line)}</p>' for line in self.warnings())
        return self._formatted().to_html(border=0, classes=no_maths) + "".join(notes)

    def plot(
        self, vocab: Vocabulary | None = None, stages: Iterable[str] | None = None, title: str = ""
    ) -> "Figure":
        """Spikes, similarities and errors over the first trials, and each stage's sources of error.

        ``vocab`` names the symbols that the last stages come near. ``stages`` picks those to show.
        """
        from spikevsa.circuits.plot import plot_comparison

        shown = self.stages[-8:] if stages is None else [self[label] for label in stages]
        return plot_comparison(shown, self.saturated, self.duration, vocab, title)
