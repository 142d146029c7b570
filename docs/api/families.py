"""The families of calls: the chapters of the reference, each with one example."""

import sys
from typing import NamedTuple


class Family(NamedTuple):
    title: str
    headers: tuple[str, ...]  # how their paths begin; the longest match wins
    examples: str = "examples.cpp"


FAMILIES = {
    "devices": Family(
        "Devices, threads and scratch memory", ("backend/", "core/allocator", "interop/openmp", "interop/tbb")
    ),
    "views": Family("Views and buffers", ("core/", "ops/move/transfer")),
    "layouts": Family(
        "Layouts and batches", ("layout/", "ops/layouts/", "ops/arguments/lengths", "ops/detail/builds/")
    ),
    "errors": Family("Errors and validation", ("core/error", "ops/layouts/validate")),
    "moves": Family("Copies, gathers and token maps", ("ops/move/", "layout/maps")),
    "reductions": Family("Reductions and embedding bags", ("math/", "ops/compute/reduce", "ops/arguments/skip_none")),
    "codes": Family("Quantised values", ("ops/arguments/quantized", "ops/compute/gather_quantized")),
    "tokenwise": Family("Softmax, scans and combinations", ("ops/compute/tokenwise",)),
    "recurrences": Family("Recurrences and windows", ("ops/compute/recurrences", "ops/arguments/carry")),
    "sorts": Family("Sorts and top k", ("ops/compute/sort",)),
    "functors": Family("Your own code on each token", ("ops/compute/for_each", "layout/row_range")),
    "trees": Family("Tree reductions", ("ops/compute/tree_reduce", "ops/indices/tree_plan")),
    "index_math": Family("Index math", ("ops/indices/",)),
    "edits": Family("Edits", ("ops/edit/",)),
    "nesting": Family("Nested batches", ("ops/nested/", "layout/nested")),
    "planners": Family("Batching, bins and shards", ("ops/plan/",)),
    "tensors": Family("Tensors and lists of them", ("ops/tensors/", "core/any_view")),
    "rnn": Family("PyTorch-style calls", ("ops/torch/",)),
    "attending": Family("Attention", ("attention/",), "opt_in_examples.cpp"),
    "dense_math": Family("Dense math", ("dense/",), "opt_in_examples.cpp"),
    "adapters": Family("Adapters", ("interop/",), "opt_in_examples.cpp"),
}


def family_of(header: str) -> str:
    matches = [
        (len(start), key) for key, each in FAMILIES.items() for start in each.headers if header.startswith(start)
    ]
    if not matches:
        sys.exit(f"{header} has public names, but is in no family")
    return max(matches)[1]
