"""Runs the onnx package's node tests of Attention through jagged. See `run`."""

import ctypes
import importlib
import sys
from collections import Counter
from typing import Any, TypeAlias

import numpy
from numpy.typing import NDArray
from onnx import helper
from onnx.backend.test.case import node as node_cases

Array: TypeAlias = NDArray[Any]
INPUTS = ["q", "k", "v", "mask", "past_k", "past_v", "lengths"]
TYPES = ["float32", "float16", "bfloat16"]
SIZES = ["type", "count", "queries", "widest", "heads", "key_heads", "size", "value_size", "causal", "window"]


class Arguments(ctypes.Structure):
    _fields_ = (
        [(name, ctypes.c_int64) for name in SIZES]
        + [(name, ctypes.c_double) for name in ["scale", "softcap"]]
        + [(name, ctypes.c_void_p) for name in ["key_lengths", "q", "k", "v", "bias", "out"]]
    )


def by_token(x: Array, heads: int | None) -> Array:
    """[count, tokens, heads, size], from either of ONNX's forms."""
    return x.transpose(0, 2, 1, 3) if x.ndim == 4 else x.reshape(*x.shape[:2], heads or 1, -1)


def as_bias(mask: Array, keys: int) -> Array:
    added = numpy.where(mask, 0, -numpy.inf) if mask.dtype == bool else mask.astype("float32")
    return numpy.pad(added, [(0, 0)] * (mask.ndim - 1) + [(0, keys - mask.shape[-1])], constant_values=-numpy.inf)


def attend(library: ctypes.CDLL, given: dict[str, Array], named: dict[str, Any]) -> Array:
    q = by_token(given["q"], named.get("q_num_heads"))
    k, v = (by_token(given[name], named.get("kv_num_heads")) for name in "kv")
    count, queries, heads, size = q.shape
    first_own = given["lengths"] - queries if "lengths" in given else numpy.zeros(count, "int64")
    if "past_k" in given:
        first_own += given["past_k"].shape[2]
        k, v = (numpy.concatenate([by_token(given[name], None), x], 1) for name, x in [("past_k", k), ("past_v", v)])
    widest = k.shape[1]
    lengths = given.get("lengths", numpy.full(count, widest))
    bias = as_bias(given["mask"], widest) if "mask" in given else None

    # Our options line the last query up with the last key, and have one window. Any other band is a bias.
    left = named.get("left_window_size", -1)
    right = 0 if named.get("is_causal") else named.get("right_window_size", -1)
    has_options = (left, right) == (-1, -1) or ((first_own == lengths - queries).all() and right in (0, left))
    if not has_options:
        distance = numpy.arange(widest) - (first_own[:, None, None, None] + numpy.arange(queries)[:, None])
        band = as_bias(((left < 0) | (distance >= -left)) & ((right < 0) | (distance <= right)), widest)
        bias = band if bias is None else bias + band
    if bias is not None:
        bias = numpy.ascontiguousarray(numpy.broadcast_to(bias, (count, heads, queries, widest)), "float32")

    kept = numpy.arange(widest) < lengths[:, None]
    out = numpy.full((count, queries, heads, v.shape[3]), numpy.nan, q.dtype)
    arrays = [lengths, numpy.ascontiguousarray(q), *(numpy.ascontiguousarray(x[kept], q.dtype) for x in (k, v))]
    sizes = [TYPES.index(q.dtype.name), count, queries, widest, heads, k.shape[2], size, v.shape[3]]
    band_options = [has_options and right == 0, left + 1 if has_options and left >= 0 else -1]
    addresses = [None if x is None else x.ctypes.data for x in [*arrays, bias, out]]
    reals = [named.get("scale", 0), named.get("softcap", 0)]
    library.attend(ctypes.byref(Arguments(*sizes, *map(int, band_options), *reals, *addresses)))
    return out.transpose(0, 2, 1, 3) if given["q"].ndim == 4 else out.reshape(count, queries, -1)


def outcome(library: ctypes.CDLL, case: Any) -> str:  # noqa: ANN401
    node = case.model.graph.node[0]
    if len(node.output) > 3 and node.output[3]:
        return "skipped: returns the scores"
    inputs, outputs = case.data_sets[0]
    given = dict(zip([role for role, name in zip(INPUTS, node.input, strict=False) if name], inputs, strict=True))
    got = attend(library, given, {each.name: helper.get_attribute_value(each) for each in node.attribute})
    # ONNX rounds each step to the element type, and we round once. So 16-bit results may differ by their last two bits.
    slack = {"float16": 2.0**-9, "bfloat16": 2.0**-6}.get(got.dtype.name, case.rtol)
    agrees = numpy.allclose(got.astype("float64"), outputs[0].astype("float64"), slack, case.atol)
    return "passed" if agrees else "FAILED"


def main() -> None:
    importlib.import_module("onnx.backend.test.case.node.attention")  # which makes the cases
    cases = [case for case in node_cases._NodeTestCases if "_expanded" not in case.name]
    library = ctypes.CDLL(sys.argv[1])
    outcomes = {case.name: outcome(library, case) for case in cases}
    print(*(f"FAILED: {name}\n" for name, result in outcomes.items() if result == "FAILED"), sep="", end="")
    print(*(f"{count} {result}" for result, count in Counter(outcomes.values()).items()), sep="\n")
    sys.exit("FAILED" in outcomes.values() or "passed" not in outcomes.values())


if __name__ == "__main__":
    main()
