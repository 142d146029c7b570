"""Races embedding bags against PyTorch's, over drawn widths, bag sizes and table sizes. See ../peers/run."""

import argparse
import ctypes
import math
import random
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch

FORMATS = {32: "float", 16: "fp16", 8: "8 bits", 4: "4 bits"}
TABLES = {"in cache": 1 << 19, "1 GB": 1 << 30}
IDS = 20_000
ROUNDS = 5


class Bags(ctypes.Structure):
    _fields_ = [
        ("bits", ctypes.c_int),
        ("table", ctypes.c_void_p),
        ("rows", ctypes.c_int64),
        ("width", ctypes.c_int64),
        ("ids", ctypes.c_void_p),
        ("weights", ctypes.c_void_p),
        ("offsets", ctypes.c_void_p),
        ("count", ctypes.c_int64),
        ("result", ctypes.c_void_p),
    ]


def make_table(bits: int, columns: int, memory: torch.Tensor) -> torch.Tensor:
    """Seeded rows, repeated through `memory`."""
    rows = torch.randn(251, columns)
    ops = torch.ops.quantized
    if bits <= 8:
        rows = (ops.embedding_bag_byte_prepack if bits == 8 else ops.embedding_bag_4bit_prepack)(rows)
    rows = rows.half() if bits == 16 else rows
    table = memory[: len(memory) // rows.nbytes * rows.nbytes].view(rows.dtype).view(-1, *rows.shape)
    return table.copy_(rows).flatten(0, 1)


def theirs(
    bits: int, table: torch.Tensor, offsets: torch.Tensor, weights: torch.Tensor | None, ids: torch.Tensor
) -> torch.Tensor:
    if bits > 8:
        return torch.nn.functional.embedding_bag(
            ids, table, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
        )
    ops = torch.ops.quantized
    op = ops.embedding_bag_byte_rowwise_offsets if bits == 8 else ops.embedding_bag_4bit_rowwise_offsets
    result: torch.Tensor = op(table, ids, offsets, False, 0, False, weights, None, True)
    return result


def race(library: ctypes.CDLL, bits: int, table: torch.Tensor, columns: int, size: int, weighted: bool) -> float:
    """Their time over ours. Each call has new ids, so that a large table's rows come from memory."""
    offsets = torch.nn.functional.pad(
        torch.randint(max(size // 2, 1), size * 3 // 2 + 1, (IDS // size,)).cumsum(0), (1, 0)
    ).int()
    total = int(offsets[-1])
    weights = torch.rand(total).half().float() if weighted else None
    call = partial(theirs, bits, table, offsets, weights.half() if weights is not None and bits == 16 else weights)
    result = torch.empty(len(offsets) - 1, columns, dtype=torch.half if bits == 16 else torch.float)

    def ours(ids: torch.Tensor, out: int | None = None) -> float:
        factors = None if weights is None else weights.data_ptr()
        given = Bags(
            bits, table.data_ptr(), *table.shape, ids.data_ptr(), factors, offsets.data_ptr(), len(result), out
        )
        return float(library.seconds_per_bags(ctypes.byref(given), 1))

    def timed(ids: torch.Tensor) -> float:
        start = time.perf_counter()
        call(ids)
        return time.perf_counter() - start

    def median_of(timer: Callable[[torch.Tensor], float]) -> float:
        time.sleep(0.01 * (torch.get_num_threads() > 1))  # the other side's threads fall asleep
        return statistics.median([timer(ids) for ids in torch.randint(len(table), (5, total), dtype=torch.int32)])

    ids = torch.randint(len(table), (total,), dtype=torch.int32)
    ours(ids, result.data_ptr())
    torch.testing.assert_close(result, call(ids), rtol=2e-3, atol=2e-2 if bits == 16 else 1e-3)
    return statistics.median(median_of(timed) / median_of(ours) for _ in range(ROUNDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--widths", type=int, default=10, help="how many to draw for each format and table")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--set", default="", help="avx2 forces ours; FBGEMM_ENABLE_INSTRUCTIONS=AVX2 forces theirs")
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(arguments.seed)
    draw = random.Random(arguments.seed)
    library = ctypes.CDLL(arguments.library)
    library.seconds_per_bags.restype = ctypes.c_double
    library.use(arguments.threads, arguments.set.encode())
    memory = torch.empty(max(TABLES.values()), dtype=torch.uint8)
    cells: dict[tuple[int, str], list[tuple[float, str]]] = {}
    for bits in FORMATS:
        for place, table_bytes in TABLES.items():
            for k in range(arguments.widths):
                # One width from each equal stretch of the octaves from 8 to 512. Every other one is a multiple of 8.
                unit = 8 if k % 2 else 2
                columns = round(8 * 64 ** ((k + draw.random()) / arguments.widths) / unit) * unit
                table = make_table(bits, columns, memory[:table_bytes])
                for weighted in (False, True):
                    size = round(100 ** draw.random())
                    label = f"D = {columns}, bags of {size}" + ", weighted" * weighted
                    cells.setdefault((bits, place), []).append(
                        (race(library, bits, table, columns, size, weighted), label)
                    )
    for bits, name in FORMATS.items():
        means = [statistics.geometric_mean(ratio for ratio, _ in cells[bits, place]) for place in TABLES]
        print(f"{name}: {math.sqrt(math.prod(means)):.2f}")
        for place, mean in zip(TABLES, means, strict=True):
            print(
                f"  {place}: {mean:.2f}; worst",
                "; ".join(f"{r:.2f} ({label})" for r, label in sorted(cells[bits, place])[:3]),
            )


if __name__ == "__main__":
    main()
