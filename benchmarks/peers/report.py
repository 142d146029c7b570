"""The race's table, in Markdown, and its chart."""

from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median, mode

from matplotlib import pyplot

notes: set[str] = set()


@dataclass
class Cell:
    ours: float
    peers: dict[str, float]
    mostly_overhead: bool  # the fastest peer takes half as long on five tokens

    def ratios(self, compiled: bool) -> dict[str, float]:
        """Against the compiled peers, or against torchrua, which is Python."""
        return {name: time / self.ours for name, time in self.peers.items() if compiled != name.startswith("torchrua")}


def figure(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.1f}" if ratio >= 2 else f"{ratio:.2f}"


def mean_of(cells: list[Cell], compiled: bool) -> float | None:
    ratios = [min(each.values()) for cell in cells if (each := cell.ratios(compiled))]
    return geometric_mean(ratios) if ratios else None


class Table:
    def __init__(self, workloads: list[str]) -> None:
        self.means: dict[str, float] = {}
        print("| Operation | Fastest compiled peer | Ours, ms | " + " | ".join(workloads) + " | Mean | torchrua |")
        print("|---|---|" + "--:|" * (len(workloads) + 3))

    def add(self, label: str, raced: list[Cell | None]) -> None:
        cells = [cell for cell in raced if cell]
        if not cells:
            print(f"| {label} | skipped: no peer ran |")
            return
        mean, over_rua = mean_of(cells, True), mean_of(cells, False)
        if mean:
            self.means[label] = mean
        winners = [min(each, key=lambda name: each[name]) for cell in cells if (each := cell.ratios(True))]
        ratios = [
            figure(ratio) + "†" * cell.mostly_overhead if cell and (ratio := mean_of([cell], True)) else "-"
            for cell in raced
        ]
        ours = f"{geometric_mean(cell.ours for cell in cells) * 1e3:.3f}"
        means = [f"**{figure(mean)}**" if mean else "-", figure(over_rua) if over_rua else "-"]
        print("|", " | ".join([label, mode(winners) if winners else "-", ours, *ratios, *means]), "|", flush=True)

    def summarise(self) -> None:
        print("\nThe fastest peer's time over ours. † Python's call overhead is over half of the peer's time.")
        if self.means:
            mean = figure(geometric_mean(self.means.values()))
            middle = figure(median(self.means.values()))
            print(f"The {len(self.means)} rows with a compiled peer have a geometric mean of {mean}; median {middle}")
        print(*sorted(notes), sep="\n")

    def draw(self, path: Path) -> None:
        rows = sorted(self.means.items(), key=lambda row: row[1])
        pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "jagged", "font.size": 9})
        chart, axes = pyplot.subplots(figsize=(7, 0.19 * len(rows) + 0.7), layout="constrained")
        axes.barh([label for label, _ in rows], [ratio - 1 for _, ratio in rows], left=1, color="#2b6cb0")
        for place, (_, ratio) in enumerate(rows):
            axes.text(1.05 * max(ratio, 1), place, f"{figure(ratio)}×", va="center")
        axes.set(xscale="log", xlabel="Times as fast as the fastest compiled peer", ylim=(-0.7, len(rows) - 0.3))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
        chart.savefig(path, metadata={"Date": None, "Creator": None})
