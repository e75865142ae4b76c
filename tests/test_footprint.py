"""What cannot fit is refused before it is allocated, and what is let through fits."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import spikevsa as sv

TPR, HRR = sv.algebra("tpr", 4096), sv.algebra("hrr", 64)
TABLE = [{f"column {j}": f"{i}.{j}" for j in range(30)} for i in range(200)]


def product(algebra, **options):
    return sv.Circuit("a * b", algebra, ["a", "b"], **options)


def peak_of(job, free, monkeypatch):
    """The most that a job allocates on a machine with this much free, and if it was refused."""

    def memory():
        return SimpleNamespace(available=free - tracemalloc.get_traced_memory()[0])

    monkeypatch.setattr(psutil, "virtual_memory", memory)
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1], False
    except MemoryError as error:
        assert "would need" in str(error)
        return tracemalloc.get_traced_memory()[1], True
    finally:
        tracemalloc.stop()


TOO_LARGE = {
    "TPR Bind": lambda: sv.Bind(TPR),
    "TPR Unbind": lambda: sv.Unbind(TPR),
    "TPR Similarity": lambda: sv.Similarity(TPR, order=2),
    "TPR Memory": lambda: sv.Memory(TPR, order=2),
    "TPR circuit": lambda: product(TPR).compare(),
    "TPR circuit on a budget": lambda: product(TPR, n_neurons=1000).simulate(),
    "smaller TPR circuit": lambda: product(sv.algebra("tpr", 2048)).module(),
    "TPR recall": lambda: sv.recall([{"a": "b"}], TPR),
    "TPR laws": lambda: sv.check_laws(sv.algebra("tpr", 1024)),
    "VTB Bind": lambda: sv.Bind(sv.algebra("vtb", 512**2)),
    "trials": lambda: product(HRR).compare(10**9),
    "trials without inputs": lambda: sv.Circuit(sv.Symbol(np.ones(64), HRR)).compare(10**9),
    "duration": lambda: product(HRR).simulate(duration=1e7),
    "batch": lambda: product(HRR).simulate(10**9),
}


@pytest.mark.parametrize("job", TOO_LARGE)
def test_what_is_far_too_large_is_refused_first(job, monkeypatch):
    product(HRR).compare(1)  # Loads the libraries.
    peak, is_refused = peak_of(TOO_LARGE[job], 20e9, monkeypatch)
    assert is_refused and peak < 50e6


@pytest.mark.parametrize(
    ("options", "fits"), [({}, True), ({"pairs": 30}, False)], ids=["split", "whole"]
)
def test_a_numeric_table_fits_or_is_refused_first(options, fits, monkeypatch):
    sv.recall([{"a": "b"}])
    peak, is_refused = peak_of(lambda: sv.recall(TABLE, queries=1, **options), 1.5e9, monkeypatch)
    assert is_refused != fits
    assert peak < (1.5e9 if fits else 200e6)


@pytest.mark.parametrize(
    "job",
    [
        lambda: product(sv.algebra("hrr", 1031), n_neurons=20_000).compare(1),
        lambda: sv.Circuit("a * b + b * c + c * a", sv.algebra("map-i", 512), list("abc")).compare(
            1
        ),
        lambda: sv.Circuit("nearest(a)", sv.Vocabulary(HRR, map(str, range(4000))), "a").compare(1),
    ],
    ids=["maps outweigh neurons", "each stage would fit", "small populations"],
)
def test_the_guard_counts_what_is_allocated(job, monkeypatch):
    product(HRR).compare(1)
    needed, _ = peak_of(job, np.inf, monkeypatch)
    assert peak_of(job, 0.9 * needed, monkeypatch)[1]
    assert not peak_of(job, 2 * needed, monkeypatch)[1]
