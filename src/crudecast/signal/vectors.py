"""Eight floats handled as one value, inside Numba functions.

Compilers make vector code of simple loops only: not of a recurrence, nor of a sum, whose order
they may not change. This module lets a kernel ask for it. A `Vector` is LLVM's generic
`<8 x double>`, which becomes one AVX-512 register, two of AVX2 or four of Arm's NEON. Nothing
here names a processor, and the order of arithmetic never depends on an address, so results repeat
bit for bit on one machine.

Vectors take `+`, `-`, `*` and `/`, lane by lane. A number given in place of one fills every lane.
`Words` hold 64 bits for each lane. Only compiled code can use either.

Numba's disk cache watches a kernel's own file alone. After editing this one or `knots.py`, delete
the `__pycache__` folder beside it.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.core.typeconv import Conversion

from crudecast.arrays import Floats

LANES = 8
# These exist only while Numba compiles, so a type checker can know nothing of them.
Vector: TypeAlias = Any
Words: TypeAlias = Any
Code: TypeAlias = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_LONGS = ir.VectorType(ir.IntType(64), LANES)

# Python never calls a kernel's steps, so no wrappers need compiling for them.
_STEP: Code = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_UNCOUNTED: Code = {"_nrt": False}
allocating = njit(**_STEP)
"""Compiles a step that makes arrays."""
inlined = njit(forceinline=True, **_STEP, **_UNCOUNTED)
"""Compiles a step into its kernel. It may not allocate, and so need not count references."""


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="crudecast.Vector")

    def can_convert_from(self, context: Code, other: Code) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Number) else None


class _WordsType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="crudecast.Words")


extending.register_model(_VectorType)(partial(extending.models.PrimitiveModel, be_type=_DOUBLES))
extending.register_model(_WordsType)(partial(extending.models.PrimitiveModel, be_type=_LONGS))
_VECTOR, _WORDS = _VectorType(), _WordsType()
_ARRAY = types.float64[::1]
_WHOLES = types.int32[::1]
_CONSTANTS = _WHOLES.copy(readonly=True)
_BITS = types.uint64[::1]


@extending.lower_cast(types.Number, _VectorType)
def _fill_lanes(context: Code, builder: Code, kind: Code, _: Code, value: Code) -> Code:
    return _repeated(builder, context.cast(builder, value, kind, types.float64))


def _intrinsic(signature: Code) -> Callable[[Callable], Callable[..., Any]]:
    """Define a function by the code that it emits. Kernels call it without the ``builder``.

    Numba casts the arguments to the ``signature``, and an array arrives as its address.
    """

    def define(emit: Callable) -> Callable[..., Any]:
        def lower(context: Code, builder: Code, _: Code, values: Code) -> Code:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *arguments)

        return extending.intrinsic(wraps(emit)(lambda *_: (signature, lower)))

    return define


@allocating
def aligned_empty(size: int) -> Floats:
    """An array that starts on a cache line, so that a vector at a multiple of 8 never spans two."""
    spare = np.empty(size + LANES)
    skip = -(np.int64(spare.ctypes.data) // spare.itemsize) % LANES
    return spare[skip : skip + size]


@allocating
def aligned_zeros(size: int) -> Floats:
    """Like `aligned_empty`, filled with zeros."""
    zeros = aligned_empty(size)
    for i in range(size):
        zeros[i] = 0.0
    return zeros


@_intrinsic(_VECTOR(_ARRAY, types.intp))
def load(builder: Code, array: Code, start: Code) -> Code:
    """Read `array[start : start + 8]` of a flat, contiguous array. Bounds are not checked."""
    return builder.load(_address(builder, array, start, _DOUBLES), align=8)


@_intrinsic(_VECTOR(_WHOLES, types.intp))
def load_whole(builder: Code, array: Code, start: Code) -> Code:
    """Like `load`, from an array of 32-bit integers."""
    wholes = builder.load(_address(builder, array, start, _INTEGERS), align=4)
    return builder.sitofp(wholes, _DOUBLES)


@_intrinsic(types.none(_ARRAY, types.intp, _VECTOR))
def store(builder: Code, array: Code, start: Code, vector: Code) -> None:
    """Write `array[start : start + 8]` of a flat, contiguous array. Bounds are not checked."""
    builder.store(vector, _address(builder, array, start, _DOUBLES), align=8)


@_intrinsic(types.none(_WHOLES, types.intp, _CONSTANTS, types.intp, types.int32))
def copy_plus(builder: Code, to: Code, at: Code, source: Code, start: Code, plus: Code) -> None:
    """Set `to[at : at + 8] = source[start : start + 8] + plus`, in 32-bit integers."""
    wholes = builder.load(_address(builder, source, start, _INTEGERS), align=4)
    sums = builder.add(wholes, _repeated(builder, plus))
    builder.store(sums, _address(builder, to, at, _INTEGERS), align=4)


@_intrinsic(_VECTOR(_ARRAY, types.intp, _WHOLES, types.intp))
def gather(builder: Code, array: Code, offset: Code, indices: Code, start: Code) -> Code:
    """Read `array[offset + indices[start : start + 8]]`. Bounds are not checked."""
    return _gathered(builder, _cells(builder, array, offset, indices, start), _DOUBLES)


@_intrinsic(_VECTOR(_WHOLES, types.intp, _WHOLES, types.intp))
def gather_whole(builder: Code, array: Code, offset: Code, indices: Code, start: Code) -> Code:
    """Like `gather`, from an array of 32-bit integers."""
    wholes = _gathered(builder, _cells(builder, array, offset, indices, start), _INTEGERS)
    return builder.sitofp(wholes, _DOUBLES)


@_intrinsic(types.none(_ARRAY, types.intp, _WHOLES, types.intp, _VECTOR))
def scatter(
    builder: Code, array: Code, offset: Code, indices: Code, start: Code, new: Code
) -> None:
    """Write where `gather` reads."""
    for lane, cell in enumerate(_cells(builder, array, offset, indices, start)):
        builder.store(builder.extract_element(new, cgutils.int32_t(lane)), cell)


@_intrinsic(_VECTOR(_VECTOR))
def spread(_: Code, number: Code) -> Code:
    """The same number in every lane."""
    return number


@_intrinsic(_VECTOR())
def lane_numbers(_: Code) -> Code:
    """The vector 0, 1, ..., 7."""
    return _DOUBLES([float(lane) for lane in range(LANES)])


@_intrinsic(types.float64(_VECTOR))
def total(builder: Code, vector: Code) -> Code:
    """The sum of the lanes, taken in a fixed order."""
    terms = [builder.extract_element(vector, cgutils.int32_t(i)) for i in range(LANES)]
    while len(terms) > 1:
        terms = [*terms[2:], builder.fadd(*terms[:2])]
    return terms[0]


@_intrinsic(_WORDS())
def zero_words(_: Code) -> Code:
    """Words with no bit set."""
    return _LONGS(None)


@_intrinsic(_WORDS(_BITS, types.intp))
def load_words(builder: Code, array: Code, start: Code) -> Code:
    """Like `load`, from an array of 64-bit words."""
    return builder.load(_address(builder, array, start, _LONGS), align=8)


@_intrinsic(types.none(_BITS, types.intp, _WORDS))
def store_words(builder: Code, array: Code, start: Code, words: Code) -> None:
    """Like `store`, to an array of 64-bit words."""
    builder.store(words, _address(builder, array, start, _LONGS), align=8)


@_intrinsic(_WORDS(_WORDS, types.int64))
def shifted(builder: Code, words: Code, places: Code) -> Code:
    """Lane by lane, `words << places`, for fewer than 64 places."""
    return builder.shl(words, _repeated(builder, places))


@_intrinsic(_WORDS(_WORDS, _VECTOR, _VECTOR))
def push_less(builder: Code, words: Code, left: Code, right: Code) -> Code:
    """Lane by lane, `words << 1 | (left < right)`."""
    minus_one = builder.sext(builder.fcmp_ordered("<", left, right), _LONGS)
    return builder.sub(builder.add(words, words), minus_one)


@_intrinsic(_VECTOR(_WORDS, _VECTOR, _VECTOR))
def where_top(builder: Code, words: Code, then: Code, otherwise: Code) -> Code:
    """Lane by lane, `then` if the word's highest bit is set, else `otherwise`."""
    return builder.select(builder.icmp_signed("<", words, _LONGS(None)), then, otherwise)


@_intrinsic(types.int64(types.uint64))
def count_bits(builder: Code, bits: Code) -> Code:
    """How many bits of an unsigned integer are set."""
    return builder.ctpop(bits)


def _cells(builder: Code, array: Code, offset: Code, indices: Code, start: Code) -> list[Code]:
    """An address for each lane. Many processors gather more slowly than they read eight times."""
    array, indices = builder.gep(array, [offset]), builder.gep(indices, [start])
    own = (builder.load(builder.gep(indices, [start.type(lane)])) for lane in range(LANES))
    return [builder.gep(array, [index]) for index in own]


def _gathered(builder: Code, cells: Sequence[Code], kind: Code) -> Code:
    vector = kind(None)
    for lane, cell in enumerate(cells):
        vector = builder.insert_element(vector, builder.load(cell), cgutils.int32_t(lane))
    return vector


def _repeated(builder: Code, number: Code) -> Code:
    kind = ir.VectorType(number.type, LANES)
    first = builder.insert_element(kind(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _address(builder: Code, array: Code, start: Code, kind: Code) -> Code:
    return builder.bitcast(builder.gep(array, [start]), kind.as_pointer())


def _define(instruction: str, *operators: Callable) -> None:
    """Make Python operators emit one LLVM instruction when either operand is a vector."""

    def signature(left: Code, right: Code) -> Code:
        return _VECTOR(_VECTOR, _VECTOR) if _VECTOR in (left, right) else None

    def emit(_context: Code, builder: Code, _signature: Code, vectors: Code) -> Code:
        # "contract" allows a fused multiply-add, and no reordering.
        return getattr(builder, instruction)(*vectors, flags=["contract"])

    for function in operators:
        extending.type_callable(function)(lambda _: signature)
        extending.lower_builtin(function, _VECTOR, _VECTOR)(emit)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)
