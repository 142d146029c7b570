"""The peers' calls for each row of the race. Each gets its inputs in the form that it asks for, made beforehand."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from torch.nn.functional import pad
from torch.nn.utils import rnn

Call = Callable[[], Any]
OLD_RUA = "torchrua 0.3.1"


def load(old_rua_folder: str) -> dict[str, Any]:
    """The peers that are installed. The two releases of torchrua share a name, so the old one has its own folder."""
    found = {}
    for name, module, path in [
        (OLD_RUA, "torchrua", [old_rua_folder]),
        ("torchrua", "torchrua", sys.path),
        ("FBGEMM", "fbgemm_gpu", sys.path),
        ("torch_scatter", "torch_scatter", sys.path),
        ("NumPy", "numpy", sys.path),
        ("Polars", "polars", sys.path),
        ("Awkward", "awkward", sys.path),
        ("ONNX Runtime", "onnxruntime", sys.path),
    ]:
        usual = sys.path
        sys.path = path + usual
        try:
            found[name] = importlib.import_module(module)
        except (ImportError, OSError) as error:
            print(f"skipped: {name} is not installed ({error})")
        sys.path = usual
        if name == OLD_RUA:
            for key in [key for key in sys.modules if key.startswith(module)]:
                del sys.modules[key]
    return found


class Inputs:
    """Seeded values for a batch of lengths. The padded ones have the right shape only if they are asked for."""

    def __init__(self, lengths: torch.Tensor, columns: int, with_padding: bool, biased_heads: int = 0) -> None:
        torch.manual_seed(0)
        self.lengths = lengths
        self.count, self.total, self.width = len(lengths), int(lengths.sum()), int(lengths.max())
        self.offsets = pad(lengths.cumsum(0), (1, 0))
        self.row_ids = torch.repeat_interleave(lengths)
        self.x = torch.randn(self.total, columns)
        self.views = list(self.x.split(lengths.tolist()))
        self.padded = rnn.pad_sequence(self.views, batch_first=True) if with_padding else torch.empty(0, 0, 0)
        self.sorted_indices = lengths.argsort(descending=True, stable=True)
        self.unsorted_indices = self.sorted_indices.argsort()
        positions = torch.arange(self.total) - self.offsets[self.row_ids]
        self.batch_sizes = positions.bincount()
        self.packed = self.x[(positions * self.count + self.unsorted_indices[self.row_ids]).argsort()]
        self.sequence = rnn.PackedSequence(self.packed, self.batch_sizes, self.sorted_indices, self.unsorted_indices)
        self.order = torch.randperm(self.count)
        self.table = torch.randn(self.count, columns)
        even = pad(self.table, (0, columns % 2))
        self.table8 = torch.ops.quantized.embedding_bag_byte_prepack(even)
        self.table4 = torch.ops.quantized.embedding_bag_4bit_prepack(even)
        self.ids = torch.randint(self.count, (self.total,))
        self.taps = torch.randn(4, columns)
        self.weights = torch.rand(self.total)
        self.bias = torch.randn(1, biased_heads, self.width, self.width)

    @cached_property
    def mask(self) -> torch.Tensor:
        return torch.arange(self.width) < self.lengths[:, None]

    @cached_property
    def nested(self) -> torch.Tensor:
        return torch.nested.nested_tensor_from_jagged(self.x, self.offsets, min_seqlen=1, max_seqlen=self.width)


@dataclass
class Row:
    name: str
    peers: Callable[[Inputs], dict[str, Call]]  # keyed "library: function"
    columns: tuple[int, ...] = (1, 64)
    pads: bool = False
    attends: bool = False  # then a column count is a head's size
    lengths: tuple[list[int], ...] = ()  # its own, one batch for each column of the table
    biased: bool = False


@dataclass
class Finished:
    """A call whose result has another form than ours. `finish` converts it for the comparison, and is not timed."""

    call: Call
    finish: Callable[[Any], Any]

    def __call__(self) -> Any:  # noqa: ANN401
        return self.call()


def plan_arrays(plan: Any) -> list[torch.Tensor]:  # noqa: ANN401
    return [plan.src[1], plan.dst, *(array for level in zip(plan.xs, plan.ys, plan.zs, strict=True) for array in level)]


def index_rows(found: dict[str, Any]) -> list[Row]:
    old, rua, fbgemm = found.get(OLD_RUA), found.get("torchrua"), torch.ops.fbgemm
    assert old is not None and rua is not None, "both releases of torchrua are plain Python, and are needed"

    def both(name: str, theirs: Callable[[Inputs], Any], newer: Callable[[Inputs], Any] | None = None) -> Row:
        calls = {OLD_RUA: theirs} | ({"torchrua": newer} if newer else {})
        return Row(name, lambda i: {key: partial(call, i) for key, call in calls.items()}, (0,))

    return [
        both(
            "pack_catted_indices",
            lambda i: old.pack_catted_indices(i.lengths)[0],
            lambda i: rua.C(i.weights, i.lengths).idx().pack().data,
        ),
        both(
            "cat_packed_indices",
            lambda i: old.catting.cat_packed_indices(i.batch_sizes, i.unsorted_indices)[0],
            lambda i: i.sequence.idx().cat().data,
        ),
        both("reversed_indices", lambda i: old.reversed_indices(i.sequence), lambda i: i.sequence.idx().rev().data),
        both("rolled_indices", lambda i: old.rolled_indices(i.sequence, 1), lambda i: i.sequence.idx().roll(1).data),
        both("last_indices", lambda i: old.last_indices(i.sequence), lambda i: i.sequence.idx().last()),
        both("tree_reduce_catted_indices", lambda i: plan_arrays(old.tree_reduce_catted_indices(i.lengths))),
        both("tree_reduce_packed_indices", lambda i: plan_arrays(old.tree_reduce_packed_indices(i.batch_sizes))),
        Row(
            "lengths_to_offsets",
            lambda i: {
                "PyTorch: cumsum": lambda: pad(i.lengths.cumsum(0), (1, 0)),
                "FBGEMM": lambda: fbgemm.asynchronous_complete_cumsum(i.lengths),
            },
            (0,),
        ),
        Row(
            "row_ids",
            lambda i: {"PyTorch: repeat_interleave": lambda: torch.repeat_interleave(i.lengths, output_size=i.total)},
            (0,),
        ),
    ]


def move_rows(found: dict[str, Any]) -> list[Row]:
    rua, fbgemm = found["torchrua"], torch.ops.fbgemm

    def to_padded(i: Inputs) -> dict[str, Call]:
        return {
            "PyTorch: pad_sequence": lambda: rnn.pad_sequence(i.views, batch_first=True),
            "PyTorch: nested": lambda: i.nested.to_padded_tensor(0.0),
            "FBGEMM": lambda: fbgemm.jagged_to_padded_dense(i.x, [i.offsets], [i.width], 0.0),
            "torchrua": lambda: rua.C(i.x, i.lengths).left().data,
        }

    def from_padded(i: Inputs) -> dict[str, Call]:
        return {
            "PyTorch: mask": lambda: i.padded[i.mask],
            "FBGEMM": lambda: fbgemm.dense_to_jagged(i.padded, [i.offsets], i.total)[0],
            "torchrua": lambda: rua.L(i.padded, i.lengths).cat().data,
        }

    def to_packed(i: Inputs) -> dict[str, Call]:
        return {
            "PyTorch: pack_sequence": lambda: rnn.pack_sequence(i.views, enforce_sorted=False).data,
            "torchrua": lambda: rua.C(i.x, i.lengths).pack().data,
        }

    def pack_padded(i: Inputs) -> dict[str, Call]:
        return {
            "PyTorch": lambda: rnn.pack_padded_sequence(i.padded, i.lengths, True, False).data,
            "torchrua": lambda: rua.L(i.padded, i.lengths).pack().data,
        }

    def pad_packed(i: Inputs) -> dict[str, Call]:
        return {
            "PyTorch": lambda: rnn.pad_packed_sequence(i.sequence, True)[0],
            "torchrua": lambda: i.sequence.left().data,
        }

    def select(i: Inputs) -> dict[str, Call]:
        return {"FBGEMM": lambda: fbgemm.jagged_index_select(i.x, i.lengths, i.order, i.total)[0]}

    def permute(i: Inputs) -> dict[str, Call]:
        order = i.order.int()
        return {"FBGEMM": lambda: fbgemm.permute_1D_sparse_data(order, i.lengths, i.ids, i.weights, i.total)}

    return [
        Row("catted to padded", to_padded, pads=True),
        Row("padded to catted", from_padded, pads=True),
        Row("catted to packed", to_packed, pads=True),  # PyTorch pads on the way
        Row("pack_padded_sequence", pack_padded, pads=True),
        Row("pad_packed_sequence", pad_packed, pads=True),
        Row("select_sequences", select),
        Row("permute ids and weights", permute, (0,)),
    ]
