"""The ``spikevsa`` command: arguments and printing. Imports wait until a command needs them."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

app = typer.Typer(
    help="Vector Symbolic Architectures in spiking neurons, beside an exact twin.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

AlgebraName = Annotated[str, Option("--algebra", help="The algebra, such as hrr or map-i.")]
Dimensions = Annotated[int | None, Option(help="By default, enough for 99.9% exact recall.")]
Seed = Annotated[int, Option(help="Fixes the vectors, the neurons and any sampling.")]
FigurePath = Annotated[Path, Option("--figure", help="Where to save the figure.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Device = Annotated[str, Option(help="cpu or cuda.")]
_SHOWN = 10


@app.command()
def demo(
    algebra: AlgebraName = "hrr",
    dimensions: Dimensions = None,
    seed: Seed = 0,
    figure: FigurePath = Path("spikevsa-demo.png"),
    as_json: Json = False,
) -> None:
    """Store "Alex likes chocolate" in spikes, and ask for each word."""
    from spikevsa.experiments.recall import SENTENCE

    _recall([SENTENCE], figure, as_json, algebra=algebra, dimensions=dimensions, seed=seed)


@app.command()
def recall(
    table: Annotated[Path, Argument(help="A CSV file: rows are records, columns are roles.")],
    algebra: AlgebraName = "hrr",
    dimensions: Dimensions = None,
    queries: Annotated[int, Option(help="How many cells to ask for, at most.")] = 200,
    seed: Seed = 0,
    device: Device = "cpu",
    figure: FigurePath = Path("spikevsa-recall.png"),
    as_json: Json = False,
) -> None:
    """Store each row of a table in spikes, and ask for a sample of its cells."""
    from spikevsa.experiments.tables import read_table

    options = {"algebra": algebra, "dimensions": dimensions, "queries": queries, "seed": seed}
    _recall(read_table(table), figure, as_json, device=device, **options)


def _recall(records: Sequence[Mapping[str, str]], figure: Path, as_json: bool, **options: Any) -> None:
    from spikevsa.experiments import plots, recall

    plots.check_destination(figure)
    result = recall.recall(records, progress=sys.stderr.isatty(), **options)
    plots.save_figure(plots.plot_recall(result), figure)
    summary = result.summary()
    if as_json:
        answers = [answer._asdict() for answer in result.answers]
        print(json.dumps({**summary, "figure": str(figure), "answers": answers}))
        return
    rows = [("row", "role", "stored", "exact", "spiking", "error")]
    for a in sorted(result.answers, key=lambda a: a.exact == a.spiking == a.filler)[:_SHOWN]:
        rows.append((str(a.record + 1), a.role, a.filler, a.exact, a.spiking or "-", f"{a.error:.3f}"))
    _print_table([[plots.shorten(cell) for cell in row] for row in rows])
    if len(result.answers) > _SHOWN:
        print(f"... and {len(result.answers) - _SHOWN} more; any wrong answers come first")
    print(
        "\n{algebra}, d = {dimensions}, {queries} queries\n"
        "accuracy  exact {exact_accuracy:.1%}, spiking {spiking_accuracy:.1%}\n"
        "error     {error:.3f} (the neurons' unbound vector against its exact twin)\n"
        "neurons   {neurons:,}, which fired {spikes:,} spikes at {mean_rate:.0f} Hz\n"
        "latency   {latency:.3f} s".format(**summary)
    )
    print(f"figure    {figure}")


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def main() -> None:
    """Run the command line. A user's mistake ends it with one line."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="spikevsa")
    except (ValueError, OSError, MemoryError) as error:
        sys.exit(f"spikevsa: {error}")
