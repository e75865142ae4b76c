"""Time each way in, at growing sizes: python benchmarks/interfaces.py [section ...]"""

import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nengo
import nengo_spa as spa
import numpy as np
from common import header, main, row, timed
from speed import warm_up

import spikevsa as sv

ROOT = Path(__file__).parents[1]


def _vocabulary(d):
    return sv.Vocabulary(sv.algebra("hrr", d), [f"S{i}" for i in range(2 * d)])


def _run(model):
    with sv.Simulator(model) as sim:
        sim.run(1)


def modules(d):
    vocab = _vocabulary(d)
    with nengo.Network() as model:
        unbind, cleanup = sv.Unbind(vocab), sv.Cleanup(vocab)
        nengo.Connection(nengo.Node(vocab["S0"]), unbind.input_left)
        nengo.Connection(nengo.Node(vocab["S1"]), unbind.input_right)
        nengo.Connection(unbind.output, cleanup.input)
        nengo.Probe(cleanup.output)
    _run(model)


def circuit(d):
    sv.Circuit("cleanup(a / b)", _vocabulary(d), ["a", "b"]).compare(5, duration=0.2)


def nengo_spa_syntax(d):
    vocab = _vocabulary(d).spa
    with spa.Network() as model:
        a, b = (spa.Transcode(name, output_vocab=vocab) for name in ("S0", "S1"))
        a * ~b >> (cleanup := sv.Cleanup(vocab))
        nengo.Probe(cleanup.output)
    _run(model)


def library():
    warm_up()
    circuit(16)
    sizes = 48, 480, 4800
    header("Unbind and clean up among 2d symbols, 1 s (s)", *(f"d = {d:,}" for d in sizes))
    for way in (modules, circuit, nengo_spa_syntax):
        row(way.__name__, *(timed(way, d)[0] for d in sizes))


def commands():
    header("Command", "Seconds")
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*arguments, **variables):
            options = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
            command = [sys.executable, *arguments]
            return timed(subprocess.run, command, env=os.environ | variables, **options)[0]

        row("`import spikevsa`", seconds("-c", "import spikevsa"))
        row("the first `demo`", seconds("-m", "spikevsa", "demo", NUMBA_CACHE_DIR=folder))
        for rows in (20, 200, 2000):
            cells = np.random.default_rng(0).integers(5 * rows, size=(rows, 6))
            np.savetxt(f"{folder}/{rows}-rows.csv", cells, "%d", ",", header="a,b,c,d,e,f")
        for text in [
            "--help",
            "demo",
            "capacity",
            "capacity --pairs 1000 --symbols 1000000",
            *(f"recall {rows}-rows.csv" for rows in (20, 200, 2000)),
        ]:
            row(f"`{text}`", seconds("-m", "spikevsa", *text.split()))


def gui():
    """Needs chromium, which runs on the same cores."""
    header("Nengo GUI", "Server and page (s)", "Play to first step (s)", "Times real time")
    opened = runpy.run_path(ROOT / "tests/test_gui.py")["opened"]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        with opened(ROOT / "models/question_answering.py", folder) as page:
            loading = time.perf_counter() - start
            page.click("#pause_button")
            starting = timed(page.wait_for_function, "sim.time > 0")[0]
            time.sleep(15)
            speed = page.evaluate("sim.time") / 15
    row("question answering, d = 256", loading, starting, speed)


if __name__ == "__main__":
    main(library, commands, gui)
