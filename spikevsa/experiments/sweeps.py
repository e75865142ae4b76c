"""Sweeps: a task run over a grid and seeds, with one row a trial."""

import hashlib
import inspect
import json
import math
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import cache, partial
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock, Timeout
from tqdm import tqdm

from spikevsa import checks
from spikevsa.experiments.ledger import Ledger, Row
from spikevsa.experiments.workers import run_jobs
from spikevsa.files import PathLike, check_folder
from spikevsa.text import shorten

if TYPE_CHECKING:
    from spikevsa.experiments.summaries import Sweep

MOST_TRIALS = 1_000_000
_VERSIONED = ["spikevsa", "nengo", "numpy"]
_RESERVED = {"trial", "task", "seed", "seconds", "failure", *(f"{x}_version" for x in _VERSIONED)}
Task = Callable[..., Mapping[str, Any]]


def recall_trial(
    seed: int,
    algebra: str = "hrr",
    dimensions: int = 256,
    pairs: int = 3,
    symbols: int = 100,
    queries: int = 30,
    n_neurons: int | None = None,
    peak_rate: float | None = None,
    **lesions: Any,
) -> dict[str, Any]:
    """The built-in task: `recall` on random records. Further parameters are those of `damage`."""
    from spikevsa.experiments.lesions import damage
    from spikevsa.experiments.recall import random_records, recall

    checks.memory(8 * symbols * (dimensions + 20) + 200 * queries * pairs, "this recall task")
    summary = recall(
        random_records(pairs, symbols, queries, seed),
        algebra,
        dimensions,
        queries,
        seed,
        symbols=list(map(str, range(symbols))),
        n_neurons=n_neurons,
        peak_rate=peak_rate,
        prepare=partial(damage, seed=seed, **lesions) if lesions else None,
        threads=1,
    ).summary()
    return {k: v for k, v in summary.items() if k not in ("algebra", "dimensions", "queries")}


def sweep(
    grid: Mapping[str, Any],
    task: Task = recall_trial,
    *,
    seeds: int | Iterable[int] = 5,
    out: PathLike | None = None,
    workers: int | None = None,
    client: Any = None,
    name: str | None = None,
    retry: bool = False,
    progress: bool = False,
) -> "Sweep":
    """Call ``task(seed=..., **point)`` at each point of a grid, for each seed.

    Parameters
    ----------
    grid
        One value, or a list of them, for each parameter. Values are numbers, text or None.
    task
        Returns a dictionary of measures. If it raises, the row's ``failure`` says why.
    out
        A CSV file to which each trial is added as it finishes. Trials already there are not run.
    workers
        Local processes; by default, one for each core.
    client
        A Dask client or a scheduler's address, to run there instead. Needs the ``dask`` extra.
    name
        What the file calls the task. By default that changes with the task's source, so that the
        results of an edited task are never mixed with older ones.
    retry
        Run the trials again that the file records as failed.
    """
    workers = None if workers is None else checks.count(workers, "workers")
    axes = _axes(grid, seeds)
    try:
        inspect.signature(task).bind(**axes)
    except TypeError as error:
        raise ValueError(f"the task cannot be called with {', '.join(axes)}: {error}") from None
    name, jobs = name or _name(task), {}
    for values in product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        digest = _digest(json.dumps([name, point], sort_keys=True), 16)
        jobs[f"t{digest}"] = {"trial": f"t{digest}", "task": name, **point}

    with ExitStack() as stack:
        ledger = None if out is None else _open(out, name, stack)
        rows = {row["trial"]: row for row in ledger.rows} if ledger else {}
        if retry and ledger:
            rows = {
                key: row for key, row in rows.items() if not (key in jobs and row.get("failure"))
            }
            ledger.replace(list(rows.values()))
        todo = [job for key, job in jobs.items() if key not in rows]
        results = stack.enter_context(
            closing(run_jobs(partial(_trial, task), todo, workers, client))
        )
        for job, result in tqdm(results, "trials", len(todo), leave=False, disable=not progress):
            rows[job["trial"]] = row = job | (result or {"failure": "it killed its worker"})
            if ledger:
                ledger.add(row)

    from spikevsa.experiments.summaries import Sweep  # Workers have no use for pandas.

    table = [job | rows[key] | job for key, job in jobs.items()]
    return Sweep(table, [axis for axis in axes if axis != "seed"], _RESERVED, ran=len(todo))


def _plain(value: Any, what: str) -> Any:
    value = (
        value.item() if isinstance(value, np.generic | np.ndarray) and value.size == 1 else value
    )
    if not isinstance(value, str | int | float | None):
        raise ValueError(f"{what} must be a number, text or None, not {value!r:.60}")
    return value


def _axes(grid: Mapping[str, Any], seeds: int | Iterable[int]) -> dict[str, list[Any]]:
    if taken := sorted(grid.keys() & {*_RESERVED, "measure", "trials", "mean", "low", "high"}):
        raise ValueError(
            f"a sweep has its own column {taken[0]!r}; give the parameter another name"
        )
    seeds = seeds if isinstance(seeds, Iterable) else range(checks.count(seeds, "seeds"))
    axes: dict[str, Any] = {}
    for axis, values in {**grid, "seed": seeds}.items():
        many = isinstance(values, Iterable) and not isinstance(values, str)
        axes[axis] = values if isinstance(values, range) else list(values) if many else [values]
    if not 0 < (count := math.prod(map(len, axes.values()))) <= MOST_TRIALS:
        raise ValueError(f"a sweep has 1 to {MOST_TRIALS:,} trials, not {count:,}")
    for seed in axes["seed"]:
        checks.count(seed, "a seed", least=0)
    return {axis: [_plain(x, f"each {axis}") for x in values] for axis, values in axes.items()}


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:length]


def _name(task: Any) -> str:
    """A name that changes with the task's source, and with plain values that are bound to it."""
    if task is recall_trial:
        return "recall"
    parts: list[Any] = []
    while isinstance(task, partial):
        parts, task = [*parts, *task.args, *sorted(task.keywords.items())], task.func
    if inspect.isfunction(task):
        outside = inspect.getclosurevars(task)
        parts += sorted({**outside.globals, **outside.nonlocals}.items())
        try:
            parts.append(" ".join(inspect.getsource(task).split()))
        except OSError:  # It was typed at a prompt.
            parts += [task.__code__.co_code.hex(), *task.__code__.co_consts]
    text = json.dumps(
        parts,
        default=lambda x: x.tolist() if isinstance(x, np.ndarray | np.generic) else "",
        skipkeys=True,
    )
    return f"{getattr(task, '__name__', type(task).__name__)}#{_digest(text, 8)}"


def _open(path: PathLike, name: str, stack: ExitStack) -> Ledger:
    check_folder(path)
    target = Path(path).resolve()
    try:
        stack.enter_context(FileLock(target.with_name(f".{target.name}.lock"), timeout=0))
    except Timeout:
        raise ValueError(f"another sweep is writing {path}") from None
    ledger = Ledger(path)
    if others := {str(row["task"]) for row in ledger.rows} - {name}:
        raise ValueError(
            f"{path} holds the results of the task {min(others)!r}, and this is {name!r}. Name "
            f"another file or, if it is the same experiment, pass name={min(others)!r}"
        )
    return ledger


@cache
def _versions() -> Row:
    return {f"{package}_version": version(package) for package in _VERSIONED}


def _trial(task: Task, job: Row) -> Row:
    point = {axis: value for axis, value in job.items() if axis not in ("trial", "task")}
    np.random.seed(point["seed"] % 2**32)  # Nengo draws from it for whatever has no seed.
    start, failure, measures = time.perf_counter(), None, {}
    try:
        if not isinstance(result := task(**point), Mapping):
            raise ValueError(f"a task returns a dictionary of measures, not {result!r:.60}")
        if taken := [k for k in result if k in _RESERVED or (k in job and result[k] != job[k])]:
            raise ValueError(f"the measure {taken[0]!r} has the name of another column")
        measures = {str(k): _plain(value, f"the measure {k!r}") for k, value in result.items()}
    except (Exception, SystemExit) as error:
        failure = shorten(f"{type(error).__name__}: {error}", 300)
    return measures | {"seconds": time.perf_counter() - start, "failure": failure, **_versions()}
