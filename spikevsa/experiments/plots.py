"""Figures. None needs a display, and users' names are drawn as plain text."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from spikevsa import measures
from spikevsa.experiments.recall import Recall
from spikevsa.files import PathLike, check_folder, replacing

plain_text = rc_context({"text.parse_math": False, "text.usetex": False})


def check_destination(path: PathLike) -> None:
    """Refuse a path that `save_figure` would, before the work that the figure shows."""
    check_folder(path)
    if Path(path).suffix[1:].lower() not in {"", *FigureCanvasBase.get_supported_filetypes()}:
        raise ValueError(f"cannot save a figure as {path}; use .png, .pdf or .svg")


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a figure in the format that the path's suffix names."""
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=Path(path).suffix[1:] or "png", dpi=130)


def shorten(text: str, width: int = 24) -> str:
    """One printable line of at most ``width`` characters."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= width else text[: width - 3] + "..."


@plain_text
def plot_recall(result: Recall) -> Figure:
    """Spikes, similarities and errors over the first few queries."""
    figure = Figure(figsize=(9, 8), layout="constrained")
    raster, similarity, errors = figure.subplots(3, sharex=True, height_ratios=[3, 3, 2])
    traces, answers, space = result.traces, result.answers, result.fillers.algebra
    steps = len(traces[0].unbound)
    time = np.arange(1, steps * len(traces) + 1)
    unbound = np.concatenate([trace.unbound for trace in traces])
    cleaned = np.concatenate([trace.cleaned for trace in traces])
    exact = np.repeat([trace.exact for trace in traces], steps, axis=0)

    for row, stage in enumerate(traces[0].spikes):
        spikes = np.concatenate([trace.spikes[stage] for trace in traces])
        when, neuron = np.nonzero(spikes)
        height = row + 0.05 + 0.9 * neuron / spikes.shape[1]
        raster.plot(time[when], height, "|", color="0.15", markersize=1.6, markeredgewidth=0.6)
        raster.axhline(row, color="0.8", linewidth=0.6)
    raster.set_yticks(np.arange(len(traces[0].spikes)) + 0.5, list(traces[0].spikes))
    raster.set(ylim=(len(traces[0].spikes), 0), ylabel="sample of neurons")

    lines, names = [], list(dict.fromkeys(answer.filler for answer in answers[: len(traces)]))
    for index, name in enumerate(names):
        filler, color = space.to_signal(result.fillers[name]), f"C{index}"
        lines += similarity.plot(time, measures.cosine(unbound, filler), color=color)
        similarity.plot(time, measures.cosine(exact, filler), "--", color=color, linewidth=1)
        similarity.plot(time, cleaned @ filler, color=color, linewidth=4, alpha=0.3)
    lines += similarity.plot([], "k", [], "k--")
    lines += similarity.plot([], "k", linewidth=4, alpha=0.3)
    # The space keeps Matplotlib from hiding a name that starts with an underscore.
    labels = [*(f" {shorten(name)}" for name in names), "unbound", "exact twin", "cleaned up"]
    similarity.legend(lines, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    similarity.set(ylabel="similarity to each filler")

    errors.semilogy(time, measures.relative_error(unbound, exact), color="0.15")
    errors.set(ylabel="unbound vector:\nerror against twin", xlabel="time (ms)", xlim=(0, time[-1]))
    errors.grid(axis="y", which="both", color="0.92")
    errors.set_yticks([0.03, 0.1, 0.3, 1], ["0.03", "0.1", "0.3", "1"])
    for index, answer in enumerate(answers[: len(traces)]):
        where = (index + 0.5) / len(traces), 1.02
        raster.text(*where, f"{shorten(answer.role)}?", transform=raster.transAxes, ha="center")
        for axes in (raster, similarity, errors):
            axes.axvline(index * steps, color="0.6", linewidth=0.6)
    figure.suptitle(f"{space.name.upper()}, d = {space.dimensions}, {result.neurons:,} neurons")
    return figure
