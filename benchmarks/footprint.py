"""The memory that the guard expects a job to take, beside the peak that it does take. Linux only.

python benchmarks/footprint.py
"""

import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil

import spikevsa as sv
from spikevsa import checks


def circuit(text: str, name: str, d: int, symbols: int = 0, **options: int) -> sv.Circuit:
    vocab = sv.Vocabulary(sv.algebra(name, d), map(str, range(symbols)))
    return sv.Circuit(text, vocab, ["a", "b"], **options)


def numeric_table(rows: int, columns: int) -> list[dict[str, str]]:
    numbers = np.random.default_rng(0).random((rows, columns))
    return [{f"column {i}": str(number) for i, number in enumerate(row)} for row in numbers]


JOBS = {
    "HRR bind, d = 2,048": lambda: circuit("a * b", "hrr", 2048).compare(5),
    "few neurons, prime d": lambda: circuit("a * b", "hrr", 4099, n_neurons=50_000).compare(5),
    "few neurons, TPR": lambda: circuit("a * b", "tpr", 256, n_neurons=500_000).compare(5),
    "30 MBAT keys": lambda: circuit("a * b", "mbat", 512, 30).compare(2),
    "20,000 symbols": lambda: circuit("nearest(a)", "hrr", 512, 20_000).compare(2),
    "10,000 trials": lambda: circuit("a + b", "hrr", 1024).compare(10_000),
    "a batch of 200": lambda: circuit("a * b", "hrr", 256).simulate(200)(
        a=np.ones(256), b=np.ones(256)
    ),
    "200 rows of 30 numbers": lambda: sv.recall(numeric_table(200, 30), queries=5),
}


def measure(job: str) -> None:
    """Print the most that any check expected the process to grow by, and what it grew by."""
    sv.recall([{"role": "filler"}])  # Loads the libraries and the compiled kernels.
    process, expected = psutil.Process(), []
    start, check = process.memory_info().rss, checks.memory

    def note(n_bytes: float, what: str) -> None:
        expected.append(process.memory_info().rss - start + n_bytes)
        check(n_bytes, what)

    checks.memory = note
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    JOBS[job]()
    peak = 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    print(f"| {job} | {max(expected) / 1e6:,.0f} | {(peak - start) / 1e6:,.0f} |", flush=True)


if __name__ == "__main__":
    print("| Job | Expected, MB | Peak, MB |\n|---|---|---|", flush=True)
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # A fresh process for each job.
        list(pool.map(measure, JOBS))
