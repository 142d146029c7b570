"""Time PyTorch on the inputs that jagged_gpu_benchmarks left in a folder, and print its time over ours.

Usage: torch_peers.py cuda|cpu FOLDER

Each peer is the fastest way we know that has no Python loop. Index arrays and masks are built beforehand,
as our layouts are, and results go to existing tensors where PyTorch allows that.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

Call = Callable[[], object]


def seconds(call: Call, device: str) -> float:
    """On a GPU, between two events on the stream, as ours is timed."""
    if device == "cpu":
        start = time.perf_counter()
        call()
        return time.perf_counter() - start
    before, after = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    before.record()
    call()
    after.record()
    torch.cuda.synchronize()
    return float(before.elapsed_time(after)) / 1e3


def median_seconds(call: Call, device: str) -> float:
    return statistics.median([seconds(call, device) for _ in range(8)][1:])


def peer(operation: str, lengths: torch.Tensor, columns: int) -> Call | None:
    device = lengths.device
    total = int(lengths.sum())
    sequences = torch.arange(len(lengths), device=device)
    tokens = torch.arange(total, device=device)
    ends = lengths.cumsum(0)
    starts = ends - lengths
    ids = sequences.repeat_interleave(lengths)
    positions = tokens - starts[ids]
    x = torch.rand(total, columns, device=device)
    y = torch.empty_like(x)

    def reversed_indices() -> torch.Tensor:
        return (starts + ends - 1).repeat_interleave(lengths, output_size=total) - tokens

    def gather(values: torch.Tensor, rows: torch.Tensor) -> Call:
        return lambda: torch.index_select(values, 0, rows, out=y)

    if operation == "row_ids":
        return lambda: torch.repeat_interleave(lengths, output_size=total)
    if operation == "reversed_indices catted":
        return reversed_indices
    if operation in ("sum", "max"):
        return lambda: torch.segment_reduce(x, operation, lengths=lengths, unsafe=True)
    if operation == "fp16 sum":
        halves = x.half()
        return lambda: torch.segment_reduce(halves, "sum", lengths=lengths, unsafe=True)
    if operation == "softmax":

        def softmax() -> torch.Tensor:
            shares = (x - torch.segment_reduce(x, "max", lengths=lengths, unsafe=True)[ids]).exp_()
            return shares.div_(torch.segment_reduce(shares, "sum", lengths=lengths, unsafe=True)[ids])

        return softmax
    if operation == "reverse catted":
        return gather(x, reversed_indices())
    if operation in ("catted>packed", "packed>catted"):
        ranks = lengths.sort(descending=True, stable=True).indices.argsort()
        order = (positions * len(lengths) + ranks[ids]).argsort()
        return gather(x, order if operation == "catted>packed" else order.argsort())
    if operation in ("catted>padded", "padded>catted"):
        width = int(lengths.max())
        cells = torch.zeros(len(lengths) * width, columns, device=device)
        rows = ids * width + positions
        return gather(cells, rows) if operation == "padded>catted" else lambda: cells.zero_().index_copy_(0, rows, x)
    return None


def main(device: str, folder: Path) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        print("skipped: this PyTorch sees no CUDA device")
        return
    print(f"PyTorch {torch.__version__} on {device}: its time over ours")
    for line in (folder / "times.tsv").read_text().splitlines():
        operation, columns, workload, count, ours = line.split("\t")
        once = torch.tensor([int(n) for n in (folder / f"{workload}.txt").read_text().split()], device=device)
        call = peer(operation, once.repeat(int(count) // len(once) + 1)[: int(count)], int(columns))
        if call is not None:
            print(f"{operation:26} D={columns:4} {workload:10} {median_seconds(call, device) / float(ours):7.2f}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
