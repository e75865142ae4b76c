"""Helpers that the benchmarks share."""

import argparse
import gc
import time

import nengo

nengo.rc["decoder_cache"]["enabled"] = "False"
nengo.rc["progress"]["progress_bar"] = "False"


def timed(function, *args, **kwargs):
    """(seconds, result) of one call."""
    gc.collect()
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return time.perf_counter() - start, result


def row(*cells):
    """Print one row of a Markdown table."""
    texts = (
        f"{c:.3g}" if isinstance(c, float) else f"{c:,}" if type(c) is int else c for c in cells
    )
    print("| " + " | ".join(map(str, texts)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def main(*sections):
    """Run the sections named on the command line, or all of them."""
    named = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser()
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(named)}")
    chosen = parser.parse_args().sections or named
    if unknown := set(chosen) - set(named):
        parser.error(f"unknown section: {', '.join(unknown)}")
    for name in chosen:
        named[name]()
