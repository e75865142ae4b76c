"""Nengo's builder with a faster way to the same decoders.

Nengo solves connection by connection, and lets BLAS start threads for matrices too small to repay
them. Here all the connections from one ensemble share its tuning curves and their factorisation,
and ensembles are solved side by side while the build goes on. Users' functions may have state, such
as a shared random generator, so they are called in Nengo's order.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import nengo
import numba
import numpy as np
from nengo.builder import Builder, Model
from nengo.builder.connection import get_eval_points, get_targets
from nengo.builder.ensemble import BuiltEnsemble
from nengo.utils.least_squares_solvers import Cholesky
from nengo.utils.progress import Progress
from scipy.linalg import lapack
from threadpoolctl import ThreadpoolController

_LARGEST = 2000  # Larger ensembles gain from BLAS's threads and from Nengo's decoder cache.
_BLAS = ThreadpoolController()

Solution = tuple[np.ndarray, dict[str, Any]]


def build(model: Model, network: nengo.Network, progress: Progress, has_cache: bool) -> None:
    """Build a network into a model. The user's own builder or cache is left to do its work."""
    original = model.builder
    if has_cache or type(original) is not Builder:
        model.build(network, progress=progress)
        return
    threads = numba.config.NUMBA_NUM_THREADS
    with ThreadPoolExecutor(threads) as pool, _BLAS.limit(limits=1) as limit:
        model.builder = _Builder(network, pool, limit.get_original_num_threads())
        try:
            model.build(network, progress=progress)
        finally:
            model.builder = original
            pool.shutdown(cancel_futures=True)


def needs_cache(network: nengo.Network | None) -> bool:
    """Whether any decoders are left to Nengo's own solvers, which can cache them."""
    return network is None or any(
        isinstance(c.pre_obj, nengo.Ensemble) and not _is_standard(c)
        for c in network.all_connections
    )


class _Builder:
    """Builds through Nengo's registry, apart from the default solver on LIF tuning curves."""

    def __init__(self, network: nengo.Network, pool: ThreadPoolExecutor, threads: Any) -> None:
        self._pool, self._threads = pool, threads
        self._pending: dict[nengo.Connection, tuple[Future, int]] = {}
        # An ensemble is solved as soon as it is built, unless that would call a user's function.
        standard = [each for each in network.all_connections if _is_standard(each)]
        waiting = {each.pre_obj for each in standard if _calls_user(each)}
        self._early = defaultdict(list)
        for connection in standard:
            if connection.pre_obj not in waiting:
                self._early[connection.pre_obj].append(connection)
        self._places = {
            connection: (owner.connections, index)
            for owner in [network, *network.all_networks]
            for index, connection in enumerate(owner.connections)
        }

    def build(self, model: Model, obj: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(obj, nengo.solvers.Solver):
            return self._decode(model, obj, *args, **kwargs)
        built = Builder.build(model, obj, *args, **kwargs)
        if isinstance(obj, nengo.Ensemble):
            self._submit(model, self._early.pop(obj, []))
        return built

    def _next_in_order(self, model: Model, first: nengo.Connection) -> Iterator[nengo.Connection]:
        """The unsolved connections from this one on, up to one whose function Nengo will call."""
        siblings, index = self._places.get(first, ([first], 0))  # A probe's is in no network.
        for position in range(index, len(siblings)):
            connection = siblings[position]
            if _is_standard(connection) and connection.pre_obj in model.params:
                if connection not in self._pending:
                    yield connection
            elif _calls_user(connection):
                return

    def _submit(self, model: Model, connections: Iterable[nengo.Connection]) -> None:
        """Evaluate the targets in order, and start solving for each ensemble and strength."""
        problems: dict[tuple[nengo.Ensemble, float], dict] = defaultdict(dict)
        for connection in connections:
            ensemble = connection.pre_obj
            targets = _targets(connection, model.params[ensemble].eval_points)
            problems[ensemble, connection.solver.reg][connection] = targets
        for (ensemble, strength), wanted in problems.items():
            built = model.params[ensemble]
            future = self._pool.submit(_solve, ensemble, built, strength, list(wanted.values()))
            self._pending.update({each: (future, index) for index, each in enumerate(wanted)})

    def _decode(self, model: Model, solver: Any, conn: nengo.Connection, rng: Any) -> Any:
        if conn not in self._pending and _is_standard(conn):
            self._submit(model, self._next_in_order(model, conn))
        if conn in self._pending:
            future, index = self._pending.pop(conn)
            if solutions := future.result():
                return get_eval_points(model, conn, rng), *solutions[index]
        if conn.pre_obj.n_neurons <= _LARGEST:
            return Builder.build(model, solver, conn, rng)
        with _BLAS.limit(limits=self._threads):
            return Builder.build(model, solver, conn, rng)


def _is_standard(connection: nengo.Connection) -> bool:
    ensemble, solver = connection.pre_obj, connection.solver
    return (
        type(ensemble) is nengo.Ensemble
        and type(ensemble.neuron_type) in (nengo.LIF, nengo.LIFRate)
        and ensemble.n_neurons <= _LARGEST
        and type(solver) is nengo.solvers.LstsqL2
        and type(solver.solver) is Cholesky
        and solver.reg >= 1e-3  # Weaker regularisation would magnify differences in rounding.
        and connection.eval_points is None
    )


def _calls_user(connection: nengo.Connection) -> bool:
    return callable(connection.function) and not isinstance(connection.function, np.ufunc)


def _targets(connection: nengo.Connection, points: np.ndarray) -> np.ndarray:
    points = points.view()
    points.setflags(write=False)
    function = connection.function
    if isinstance(function, np.ufunc):
        return function(points[:, connection.pre_slice]).astype(points.dtype)
    return get_targets(connection, points, points.dtype)


def _solve(
    ensemble: nengo.Ensemble, built: BuiltEnsemble, strength: float, targets: list[np.ndarray]
) -> list[Solution]:
    """What ``LstsqL2`` gives for each target, or nothing if Nengo has an error to report."""
    start, neurons = time.time(), ensemble.neuron_type
    rates = built.eval_points.astype(float) @ (built.encoders.T * (built.gain / ensemble.radius))
    rates += built.bias - 1
    active = rates > 0
    np.abs(rates, out=rates)  # In place and unmasked, which is what lets numpy vectorise it.
    with np.errstate(all="ignore"):
        np.log1p(np.reciprocal(rates, out=rates), out=rates)
    rates *= neurons.tau_rc / neurons.amplitude
    rates += neurons.tau_ref / neurons.amplitude
    np.divide(active, rates, out=rates)

    gram = rates.T @ rates
    gram.flat[:: len(gram) + 1] += len(rates) * (strength * rates.max()) ** 2
    wanted = np.hstack(targets)
    _, decoders, failed = lapack.dposv(gram.T, rates.T @ wanted, lower=True, overwrite_a=True)
    if failed or not np.isfinite(decoders).all():
        return []
    errors = np.sqrt(np.mean((wanted - rates @ decoders) ** 2, axis=0))
    ends = np.cumsum([target.shape[1] for target in targets])[:-1]
    return [
        (part, {"rmses": rmses, "time": time.time() - start})
        for part, rmses in zip(np.split(decoders.T, ends), np.split(errors, ends), strict=True)
    ]
