"""A 16-lane SIMD value and atomic integers for Numba.

LLVM's auto-vectoriser leaves scalar tails and extra passes in loops as short as one population.
Explicit lanes keep a whole neuron update in registers on any processor. They support ``+ - * /``,
``>`` (giving 0 or 1), ``min``, ``max``, ``math.floor`` and ``math.log1p``, mixed freely with
scalars, so that equations written for scalars compile for lanes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16


class Lanes(types.Type):
    """The Numba type of ``WIDTH`` floats held in vector registers."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    scalar = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address of ``args[0][args[1]]``, for a contiguous array taken as flat."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(array.data, [context.cast(builder, args[1], signature.args[1], types.intp)])


def _llvm(builder: Any, name: str, lanes: Lanes, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    full_name = f"llvm.{name}.v{WIDTH}f{lanes.dtype.bitwidth}"
    function = cgutils.get_or_insert_function(builder.module, kind, full_name)
    return builder.call(function, args, fastmath=("reassoc",))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read ``WIDTH`` elements starting at a flat index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(
            builder.bitcast(_pointer(context, builder, signature, args), vector), align=4
        )

    return Lanes(array.dtype)(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write ``WIDTH`` elements starting at a flat index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _pointer(context, builder, signature, args)
        builder.store(args[2], builder.bitcast(pointer, args[2].type.as_pointer()), align=4)

    return types.none(array, index, Lanes(array.dtype)), generate


@intrinsic
def zeros(_: Any, array: Any) -> Any:
    """Lanes of zero with an array's element type."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return Lanes(array.dtype)(array), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum over lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scalar = args[0].type.element
        return _llvm(builder, "vector.reduce.fadd", lanes, scalar, scalar(-0.0), args[0])

    return lanes.dtype(lanes), generate


def _binary(function: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        lanes = a if isinstance(a, Lanes) else b

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            left = _spread(context, builder, args[0], a, lanes)
            return emit(builder, left, _spread(context, builder, args[1], b, lanes))

        return lanes(a, b), generate

    @overload(function)
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba compares the two signatures.
        if isinstance(a, Lanes) or isinstance(b, Lanes):
            return lambda a, b: apply(a, b)
        return None


def _unary(function: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, a: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return _llvm(builder, function.__name__, a, args[0].type, args[0])

        return a(a), generate

    @overload(function)
    def _(a):  # type: ignore[no-untyped-def]
        return (lambda a: apply(a)) if isinstance(a, Lanes) else None


_FUSE = ("contract",)
_binary(operator.add, lambda ir_, a, b: ir_.fadd(a, b, flags=_FUSE))
_binary(operator.sub, lambda ir_, a, b: ir_.fsub(a, b, flags=_FUSE))
_binary(operator.mul, lambda ir_, a, b: ir_.fmul(a, b, flags=_FUSE))
_binary(operator.truediv, lambda ir_, a, b: ir_.fdiv(a, b))
_binary(
    operator.gt, lambda ir_, a, b: ir_.select(ir_.fcmp_ordered(">", a, b), a.type(1), a.type(0))
)
_binary(max, lambda ir_, a, b: ir_.select(ir_.fcmp_ordered(">", a, b), a, b))
_binary(min, lambda ir_, a, b: ir_.select(ir_.fcmp_ordered("<", a, b), a, b))
_unary(math.floor)
_unary(math.log)


@overload(math.log1p)
def _log1p(x):  # type: ignore[no-untyped-def]
    def corrected(x):  # type: ignore[no-untyped-def]
        rounded = x + 1
        return math.log(rounded) + (x - (rounded - 1)) / rounded  # Adds back what was rounded off.

    return corrected if isinstance(x, Lanes) else None


@intrinsic
def atomic_read(_: Any, array: Any, index: Any) -> Any:
    """Read an int64 that another thread writes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_pointer(context, builder, signature, args), "acquire", 8)

    return types.int64(array, index), generate


def _atomic(operation: str) -> Any:
    @intrinsic
    def update(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pointer = _pointer(context, builder, signature, args)
            return builder.atomic_rmw(operation, pointer, args[2], "acq_rel")

        return types.int64(array, index, types.int64), generate

    return update


# Each takes (array, index, value) and returns what was there before.
atomic_add, atomic_max, atomic_swap = _atomic("add"), _atomic("max"), _atomic("xchg")
