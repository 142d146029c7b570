"""Times jagged beside its peers on the same inputs and threads, once their results agree. See `run`."""

import argparse
import ctypes
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import attending
import computing
import numpy
import peers
import recurring
import report
import torch

Timer = Callable[[int], float]
WORKLOADS = {
    "sentences": (16622, 12, 0.7, 159),
    "documents": (1174, 81, 1.4, 5875),
    "histories": (31013, 6, 0.9, 860),
    "degrees": (19717, 2, 1.25, 171),
}
PADDED_BYTES = 256 << 20
PADDED_SCORES = 20_000_000  # for each head of attention
ROUNDS = 5


class Ours:
    def __init__(self, path: str, threads: int) -> None:
        self.library = ctypes.CDLL(path)
        self.library.seconds_per_call.restype = ctypes.c_double
        self.library.result_of.restype = ctypes.c_void_p
        self.library.use_threads(threads)

    def use(self, inputs: peers.Inputs) -> None:
        for name, value in vars(inputs).items():
            if isinstance(value, torch.Tensor) and not value.is_nested:
                shape = (ctypes.c_int64 * value.dim())(*value.shape)
                self.library.set_input(
                    name.encode(), ctypes.c_void_p(value.data_ptr()), value.element_size(), value.dim(), shape
                )

    def agrees(self, name: str, theirs: list[torch.Tensor]) -> bool:
        size = ctypes.c_int64()
        address = self.library.result_of(name.encode(), ctypes.byref(size))
        left = torch.frombuffer((ctypes.c_char * size.value).from_address(address), dtype=torch.uint8)
        for want in theirs:
            if len(left) < want.nbytes:
                return False
            got, left = left[: want.nbytes].view(want.dtype), left[want.nbytes :]
            slack = (4e-3, 2e-3) if want.dtype == torch.half else (1e-3, 1e-4)
            if not (got.equal(want.flatten()) or (want.is_floating_point() and got.allclose(want.flatten(), *slack))):
                return False
        return len(left) == 0


def results_of(call: peers.Call) -> list[torch.Tensor]:
    # The peers leave the order of equal lengths open, so their sorts are made stable for this.
    sort = partial(torch.sort, stable=True)
    with patch("torch.sort", sort), patch("torch.Tensor.sort", lambda *given, **named: sort(*given, **named)):
        result = call.finish(call()) if isinstance(call, peers.Finished) else call()
    if isinstance(result, list | tuple | torch.Tensor):
        return [result] if isinstance(result, torch.Tensor) else list(result)
    array = numpy.asarray(result)
    return [torch.from_numpy(array.astype("float32" if array.dtype.kind == "f" else "int64"))]


def seconds_per_call(call: peers.Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def medians(timers: dict[str, Timer]) -> dict[str, float]:
    """The sides take turns. Before each turn, a pause lets the last side's threads fall asleep."""
    first = {name: timer(1) for name, timer in timers.items()}
    times: dict[str, list[float]] = {name: [] for name in timers}
    for number in range(ROUNDS):
        for name, timer in timers.items():
            if first[name] < 0.1:
                time.sleep(0.02)
                repeats = int(0.004 / timer(1)) + 1
                timer(repeats)
                times[name].append(timer(repeats))
            elif number < 2:
                times[name].append(timer(1))
    return {name: statistics.median_low(each) for name, each in times.items()}


def lengths_of(name: str, folder: Path | None) -> torch.Tensor:
    if folder is not None:
        return torch.tensor([int(word) for word in (folder / f"{name}.txt").read_text("utf-8-sig").split()])
    count, median, sigma, longest = WORKLOADS[name]
    torch.manual_seed(count)
    return (median * torch.randn(count).mul(sigma).exp()).round().clamp(1, longest).long()


def race(ours: Ours, row: peers.Row, lengths: torch.Tensor, columns: int, libraries: set[str]) -> report.Cell | None:
    columns = 3 * attending.HEADS * columns if row.attends else max(columns, 1)
    if row.pads:
        widths = lengths.cummax(0).values
        cells = widths * torch.arange(1, len(lengths) + 1)
        lengths = lengths[(cells * columns * 4 <= PADDED_BYTES) & (cells * widths * row.attends <= PADDED_SCORES)]
    inputs = peers.Inputs(lengths, columns, row.pads, attending.HEADS * row.biased)
    ours.use(inputs)
    calls = {}
    for name, call in row.peers(inputs).items():
        if name.split(":")[0] not in libraries:
            continue
        try:
            theirs = results_of(call)
        except Exception as error:
            report.notes.add(f"skipped: {name} refuses {row.name}: {str(error).splitlines()[0][:100]}")
            continue
        if ours.agrees(row.name, theirs):
            calls[name] = call
        elif (lengths == 0).any():
            report.notes.add(f"skipped: {name} gives another {row.name} where sequences are empty")
        else:
            raise SystemExit(f"{row.name}: the results of {name} differ from ours")
    if not calls:
        return None
    timers: dict[str, Timer] = {name: partial(seconds_per_call, call) for name, call in calls.items()}
    times = medians(timers | {"": partial(ours.library.seconds_per_call, row.name.encode())})
    mine = times.pop("")
    fastest = min(times, key=lambda name: times[name])
    tiny = row.peers(peers.Inputs(torch.tensor([3, 2]), columns, row.pads, attending.HEADS * row.biased))[fastest]
    return report.Cell(mine, times, min(seconds_per_call(tiny, 5) for _ in range(3)) > times[fastest] / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("old_rua")
    parser.add_argument("folder", nargs="?", type=Path, help="of workload files; without it, seeded look-alikes")
    parser.add_argument("--filter", default="", help="a regular expression for the rows")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw")
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    found = peers.load(arguments.old_rua)
    ours = Ours(arguments.library, torch.get_num_threads())
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads\n")
    workloads = {name: lengths_of(name, arguments.folder) for name in WORKLOADS}
    table = report.Table(list(workloads))
    families = (
        peers.index_rows,
        peers.move_rows,
        computing.compute_rows,
        recurring.recurrence_rows,
        attending.attention_rows,
    )
    for row in (row for family in families for row in family(found)):
        for columns in row.columns:
            label = f"{row.name}, D = {columns}" if columns else row.name
            if re.search(arguments.filter, label):
                batches = [*map(torch.tensor, row.lengths)] or workloads.values()
                cells = [race(ours, row, lengths, columns, {"PyTorch", *found}) for lengths in batches]
                if row.lengths:
                    longest = ", ".join(str(max(batch)) for batch in row.lengths)
                    report.notes.add(
                        f"The columns of long attention are not the workloads, but up to {longest} tokens."
                    )
                table.add(label, cells)
    table.summarise()
    if arguments.chart:
        table.draw(arguments.chart)


if __name__ == "__main__":
    main()
