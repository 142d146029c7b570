"""Draws the cells that `jagged_computations --out=FILE` wrote: the geometric mean for each operation, by type, width
and lengths. Usage: heat_map.py FILE CHART.svg"""

import math
import sys
from pathlib import Path
from statistics import geometric_mean

from matplotlib import colors, pyplot

AXES = {"Element type": 1, "Columns": 3, "Lengths": 4, "Layout": 2}
RATIO = 6

cells = [line.split("\t") for line in Path(sys.argv[1]).read_text().splitlines()]
operations = list(dict.fromkeys(cell[0] for cell in cells))
labels = {axis: list(dict.fromkeys(cell[axis] for cell in cells)) for axis in AXES.values()}
pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "jagged", "font.size": 7})
widths = [len(each) for each in labels.values()]
chart, panels = pyplot.subplots(1, len(AXES), figsize=(9, 5.5), sharey=True, width_ratios=widths, layout="constrained")
for panel, (title, axis) in zip(panels, AXES.items(), strict=True):
    means = [[math.nan] * len(labels[axis]) for _ in operations]
    for row, operation in enumerate(operations):
        for column, label in enumerate(labels[axis]):
            if ratios := [float(cell[RATIO]) for cell in cells if (cell[0], cell[axis]) == (operation, label)]:
                means[row][column] = mean = geometric_mean(ratios)
                panel.text(column, row, f"{mean:.1f}", ha="center", va="center")
    panel.imshow(means, cmap="RdBu", norm=colors.LogNorm(1 / 30, 30), aspect="auto", interpolation="none")
    panel.set_xticks(range(len(labels[axis])), labels[axis], rotation=90)
    panel.set(title=title, yticks=range(len(operations)), yticklabels=operations)
chart.suptitle("The native loop's time over ours, on one thread")
chart.savefig(sys.argv[2], metadata={"Date": None, "Creator": None})
