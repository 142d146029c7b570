"""The race's table, in Markdown, and its chart."""

from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from matplotlib import pyplot
from peers import OLD_RUA


@dataclass
class Cell:
    ours: float
    peers: dict[str, float]
    mostly_overhead: bool  # the fastest peer takes half as long on five tokens

    def ratio(self) -> float:
        return min(self.peers.values()) / self.ours


def figure(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.1f}" if ratio >= 2 else f"{ratio:.2f}"


class Table:
    def __init__(self, workloads: list[str]) -> None:
        self.means: dict[str, float] = {}
        self.over_old_rua: dict[str, float] = {}
        print("| Operation | Fastest peer | Ours, ms | " + " | ".join(workloads) + " | Mean |")
        print("|---|---|" + "--:|" * (len(workloads) + 2))

    def add(self, label: str, cells: list[Cell]) -> None:
        if not cells:
            print(f"| {label} | skipped: no peer is installed |")
            return
        self.means[label] = geometric_mean(cell.ratio() for cell in cells)
        by_peer = {name: geometric_mean(cell.peers[name] / cell.ours for cell in cells) for name in cells[0].peers}
        if OLD_RUA in by_peer:
            self.over_old_rua[label] = by_peer[OLD_RUA]
        ratios = " | ".join(figure(cell.ratio()) + "†" * cell.mostly_overhead for cell in cells)
        fastest = min(by_peer, key=lambda name: by_peer[name])
        ours = geometric_mean(cell.ours for cell in cells) * 1e3
        print(f"| {label} | {fastest} | {ours:.3f} | {ratios} | **{figure(self.means[label])}** |", flush=True)

    def summarise(self) -> None:
        print("\nThe fastest peer's time over ours. † Python's call overhead is over half of the peer's time.")
        print(f"Geometric mean of the rows: {figure(geometric_mean(self.means.values()))}")
        for label, ratio in self.over_old_rua.items():
            print(f"{label} against {OLD_RUA}: {figure(ratio)}")

    def draw(self, path: Path) -> None:
        rows = sorted(self.means.items(), key=lambda row: row[1])
        pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "jagged", "font.size": 9})
        chart, axes = pyplot.subplots(figsize=(7, 0.19 * len(rows) + 0.7), layout="constrained")
        axes.barh([label for label, _ in rows], [ratio - 1 for _, ratio in rows], left=1, color="#2b6cb0")
        for place, (_, ratio) in enumerate(rows):
            axes.text(1.05 * max(ratio, 1), place, f"{figure(ratio)}×", va="center")
        axes.set(xscale="log", xlabel="Times as fast as the fastest peer", ylim=(-0.7, len(rows) - 0.3))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
        chart.savefig(path, metadata={"Date": None, "Creator": None})
