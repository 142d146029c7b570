"""The peers' reductions, scans, sorts, bags and scatters."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from peers import Call, Finished, Inputs, Row
from torch.nn.functional import embedding_bag

TOP = 4


def on_lists(
    found: dict[str, Any],
    i: Inputs,
    values: torch.Tensor,
    in_polars: Callable[[Any], Any] | None,
    in_awkward: Callable[[Any], Any] | None = None,
) -> dict[str, Call]:
    """The calls of the libraries that hold lists of single numbers, which are built beforehand."""
    calls: dict[str, Call] = {}
    if values.shape[1:].numel() > 1:
        return calls
    if in_polars and (polars := found.get("Polars")):
        frame = polars.DataFrame({"x": values.flatten().numpy(), "id": i.row_ids.numpy()})
        lists = frame.group_by("id", maintain_order=True).agg("x")["x"].rechunk()
        calls["Polars"] = Finished(partial(in_polars, lists.list), lambda r: r.explode() if r.dtype.is_nested() else r)
    if in_awkward and (awkward := found.get("Awkward")):
        array = awkward.unflatten(values.flatten().numpy(), i.lengths.numpy())
        calls["Awkward"] = Finished(partial(in_awkward, array), lambda r: awkward.to_numpy(awkward.ravel(r)))
    return calls


def compute_rows(found: dict[str, Any]) -> list[Row]:
    scatter: Any = found.get("torch_scatter")
    numpy, polars, ak = found.get("NumPy"), found.get("Polars"), found.get("Awkward")
    assert numpy is not None and polars is not None and ak is not None, "NumPy, Polars and Awkward are needed"

    def reducing(op: str) -> Row:
        def calls(i: Inputs) -> dict[str, Call]:
            tokens = torch.arange(i.total)
            x, starts, counts = i.x.numpy(), i.offsets[:-1].numpy(), i.lengths[:, None].float().numpy()
            at = partial((numpy.maximum if op == "max" else numpy.add).reduceat, x, starts)
            lists = on_lists(found, i, i.x, lambda s: getattr(s, op)(), lambda a: getattr(ak, op)(a, axis=1))
            return lists | {
                "NumPy": (lambda: at() / counts) if op == "mean" else at,
                "PyTorch: segment_reduce": lambda: torch.segment_reduce(i.x, op, offsets=i.offsets, unsafe=True),
                "PyTorch: embedding_bag": lambda: embedding_bag(
                    tokens, i.x, i.offsets, mode=op, include_last_offset=True
                ),
                "torch_scatter": lambda: scatter.segment_csr(i.x, i.offsets, reduce=op),
            }

        return Row(op, calls)

    def argmax(i: Inputs) -> dict[str, Call]:
        rows = Finished(lambda: scatter.segment_max_csr(i.x, i.offsets)[1], lambda r: r - i.offsets[:-1, None])
        lists = on_lists(found, i, i.x, lambda s: s.arg_max(), lambda a: ak.argmax(a, axis=1, mask_identity=False))
        return lists | {"torch_scatter": rows}

    def variance(i: Inputs) -> dict[str, Call]:
        return on_lists(found, i, i.x, lambda s: s.var(ddof=0), lambda a: ak.var(a, axis=1))

    def scan(i: Inputs) -> dict[str, Call]:
        return on_lists(found, i, i.weights, lambda s: s.eval(polars.element().cum_sum()))

    def sort(i: Inputs) -> dict[str, Call]:
        return on_lists(found, i, i.x, lambda s: s.sort(), lambda a: ak.sort(a, axis=1, stable=False))

    def argsort(i: Inputs) -> dict[str, Call]:
        return on_lists(found, i, i.x, None, lambda a: ak.argsort(a, axis=1))

    def top_k(i: Inputs) -> dict[str, Call]:
        padded = partial(torch.ops.fbgemm.jagged_to_padded_dense, i.x, [i.offsets], [max(i.width, TOP)], -torch.inf)
        return {"FBGEMM: padding, then topk": lambda: padded().squeeze(2).topk(TOP).values}

    def softmax(i: Inputs) -> dict[str, Call]:
        return {
            "FBGEMM": lambda: torch.ops.fbgemm.jagged_softmax(i.x, i.offsets, i.width)[0],
            "torch_scatter": lambda: scatter.scatter_softmax(i.x, i.row_ids, 0, i.count),
        }

    def bag(i: Inputs) -> dict[str, Call]:
        return {
            "PyTorch": lambda: embedding_bag(
                i.ids, i.table, i.offsets, mode="sum", per_sample_weights=i.weights, include_last_offset=True
            )
        }

    def half_bag(i: Inputs) -> dict[str, Call]:
        table, weights = i.table.half(), i.weights.half()
        return {
            "PyTorch": lambda: embedding_bag(
                i.ids, table, i.offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
            )
        }

    def coded_bag(bits: int) -> Row:
        def calls(i: Inputs) -> dict[str, Call]:
            ops = torch.ops.quantized
            op = ops.embedding_bag_byte_rowwise_offsets if bits == 8 else ops.embedding_bag_4bit_rowwise_offsets
            table = i.table8 if bits == 8 else i.table4
            return {"PyTorch": lambda: op(table, i.ids, i.offsets, False, 0, False, i.weights, None, True)}

        return Row(f"{bits}-bit embedding bag", calls, (64,))

    def scatter_add(i: Inputs) -> dict[str, Call]:
        x = i.x.squeeze(1)
        return {
            "PyTorch: index_add": lambda: x.new_zeros(i.count, *x.shape[1:]).index_add_(0, i.ids, x),
            "torch_scatter": lambda: scatter.scatter_add(x, i.ids, 0, dim_size=i.count),
        }

    return [
        *map(reducing, ["sum", "mean", "max"]),
        Row("argmax", argmax),
        Row("variance", variance, (1,)),
        Row("running sum", scan, (1,)),
        Row("sort", sort, (1,)),
        Row("argsort", argsort, (1,)),
        Row(f"top {TOP}", top_k, (1,), pads=True),
        Row("softmax", softmax),
        Row("embedding bag", bag, (64,)),
        Row("fp16 embedding bag", half_bag, (64,)),
        *map(coded_bag, [8, 4]),
        Row("scatter_add", scatter_add),
    ]
