"""Fixed-width vectors for Numba, lowered to plain LLVM vector code.

No instruction set is named, so LLVM splits a vector into AVX-512, AVX2, SSE or NEON registers as
the CPU allows. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import models, overload, register_model
from numpy.typing import NDArray

# Callers leave out an intrinsic's first argument, which its type hints do not know.
intrinsic: Any = extending.intrinsic
trailing_zeros: Any = numbers.trailing_zeros


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Zeros that start on a cache line; a vector that straddles two costs two loads."""
    raw = np.zeros(int(np.prod(shape)) * np.dtype(dtype).itemsize + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + len(raw) - 64].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, target: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), target.as_pointer())


def _call(builder: Any, name: str, result: Any, *values: Any, flags: tuple[str, ...] = ()) -> Any:
    vector = values[-1].type
    kind = ir.FunctionType(result, [value.type for value in values])
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, kind, full_name)
    return builder.call(function, values, fastmath=flags)


def _splat(context: Any, builder: Any, value: Any, kind: Any, like: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(like), ir.Undefined)
    first = context.cast(builder, value, kind, like.dtype)
    one = builder.insert_element(empty, first, ir.IntType(32)(0))
    return builder.shuffle_vector(one, empty, ir.VectorType(ir.IntType(32), like.lanes)(None))


def _picked(builder: Any, two: Sequence[Any], lanes: Sequence[int]) -> Any:
    """Those lanes of two vectors laid end to end."""
    return builder.shuffle_vector(*two, ir.VectorType(ir.IntType(32), len(lanes))(list(lanes)))


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`lanes` elements of a contiguous array, from its flat position `at`."""
    kind = Vector(array.dtype, lanes.literal_value)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1], context.get_value_type(kind))
        return builder.load(address, align=1)

    return kind(array, types.intp, lanes), build


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(
            args[2], _address(context, builder, array, args[0], args[1], args[2].type), align=1
        )

    return (types.void(array, types.intp, vector), build) if vector.dtype == array.dtype else None


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to fetch the cache line with that flat position, and do not wait for it."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], ir.IntType(8))
        to_read, keep_close, as_data = map(ir.IntType(32), (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[to_read.type] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, to_read, keep_close, as_data])

    return types.void(array, types.intp), build


@intrinsic
def cast(_: Any, vector: Any, to: Any) -> Any:
    """Convert each lane. Booleans and unsigned integers widen with zeros."""
    source, kind = vector.dtype, Vector(to.dtype, vector.lanes)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        if source == to.dtype:
            return args[0]
        wider = getattr(source, "bitwidth", 1) < to.dtype.bitwidth
        if isinstance(source, types.Float) == isinstance(to.dtype, types.Float):
            grow, shrink = (
                ("fpext", "fptrunc") if source in types.real_domain else ("zext", "trunc")
            )
            step = grow if wider else shrink
        else:
            step = "fptosi" if isinstance(source, types.Float) else "sitofp"
        return getattr(builder, step)(args[0], context.get_value_type(kind))

    return kind(vector, to), build


@intrinsic
def as_bits(_: Any, mask: Any) -> Any:
    """A vector of booleans as an integer, lane 0 lowest."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), build


@intrinsic
def signs(_: Any, vector: Any) -> Any:
    """1 where a 32-bit lane has its sign bit set, and 0 elsewhere."""
    kind = Vector(types.int32, vector.lanes)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        integers = context.get_value_type(kind)
        return builder.lshr(builder.bitcast(args[0], integers), integers(31))

    return kind(vector), build


@intrinsic
def any_negative(_: Any, a: Any, b: Any) -> Any:
    """Whether any 32-bit lane of either vector has its sign bit set."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        integers = ir.VectorType(ir.IntType(32), a.lanes)
        either = builder.or_(*(builder.bitcast(each, integers) for each in args))
        while either.type.count > 8:  # folded by hand, or LLVM compares every lane first
            half = either.type.count // 2
            low, high = (_picked(builder, [either] * 2, range(i, i + half)) for i in (0, half))
            either = builder.or_(low, high)
        negative = builder.icmp_signed("<", either, either.type(None))
        return _call(builder, "vector.reduce.or", ir.IntType(1), negative)

    return types.boolean(a, b), build


@intrinsic
def keep(_: Any, vector: Any, bits: Any) -> Any:
    """Zero the lanes whose bit is not set. There may be up to 32."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        everywhere = _splat(context, builder, args[1], bits, Vector(types.uint32, vector.lanes))
        own = everywhere.type([1 << lane for lane in range(vector.lanes)])
        is_set = builder.icmp_unsigned("==", builder.and_(everywhere, own), own)
        return builder.select(is_set, args[0], args[0].type(None))

    return vector(vector, bits), build


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """Each lane of `a` where the mask holds, and otherwise of `b`, which may be a scalar."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(args[0], args[1], _splat(context, builder, args[2], b, a))

    return a(mask, a, b), build


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector of floats, in any order."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        element = args[0].type.element
        return _call(builder, "vector.reduce.fadd", element, element(0), *args, flags=("reassoc",))

    return vector.dtype(vector), build


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """Of a vector of floats, none of which is NaN."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _call(builder, "vector.reduce.fmax", args[0].type.element, *args, flags=("nnan",))

    return vector.dtype(vector), build


@intrinsic
def interleave(_: Any, a: Any, b: Any) -> Any:
    """a0, b0, a1, b1 and so on, as two vectors."""
    pair, order = types.UniTuple(a, 2), [i + k * a.lanes for i in range(a.lanes) for k in (0, 1)]

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        halves = [_picked(builder, args, half) for half in (order[: a.lanes], order[a.lanes :])]
        return context.make_tuple(builder, pair, halves)

    return pair(a, b), build


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, as one instruction where the CPU has it. `b` and `c` may be scalars."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        terms = [_splat(context, builder, *each, a) for each in zip(args, (a, b, c), strict=True)]
        return _call(builder, "fmuladd", args[0].type, *terms)

    return a(a, b, c), build


def _unary(name: str) -> Any:
    @intrinsic
    def apply(_: Any, vector: Any) -> Any:
        return vector(vector), lambda _, builder, __, args: _call(
            builder, name, args[0].type, *args
        )

    return apply


def _binary(floats: Callable[..., Any], integers: Any = None, *, compares: bool = False) -> Any:
    """An operation on a vector and either its like or a scalar."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            emit = floats if isinstance(left.dtype, types.Float) else integers
            return emit(builder, args[0], _splat(context, builder, args[1], right, left))

        return (Vector(types.boolean, left.lanes) if compares else left)(left, right), build

    return apply


def _operator(symbol: Any, apply: Any) -> None:
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Vector) else None)


def _comparison(sign: str) -> Any:
    return _binary(
        lambda builder, a, b: builder.fcmp_ordered(sign, a, b),
        lambda builder, a, b: builder.icmp_signed(sign, a, b),
        compares=True,
    )


absolute, nearest, sqrt = _unary("fabs"), _unary("rint"), _unary("sqrt")
count_ones = _unary("ctpop")
larger = _binary(
    lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b),
    lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b),
)

_B = ir.IRBuilder
overload(operator.neg)(lambda a: (lambda a: a * -1) if isinstance(a, Vector) else None)
_operator(operator.add, _binary(_B.fadd, _B.add))
_operator(operator.sub, _binary(_B.fsub, _B.sub))
_operator(operator.mul, _binary(_B.fmul, _B.mul))
_operator(operator.truediv, _binary(_B.fdiv))
_operator(operator.lshift, _binary(_B.shl, _B.shl))
_operator(operator.rshift, _binary(_B.lshr, _B.lshr))  # zeros come in from the left
_operator(operator.and_, _binary(_B.and_, _B.and_))
_operator(operator.eq, _comparison("=="))  # false for NaN
_operator(operator.ge, _comparison(">="))
_operator(operator.lt, _comparison("<"))
_operator(operator.gt, _comparison(">"))
