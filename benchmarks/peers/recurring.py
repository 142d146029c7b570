"""The peers' recurrences and windows, for each sequence."""

from collections.abc import Callable
from typing import Any

import torch
from peers import Call, Finished, Inputs, Row
from torch.nn.functional import conv1d

WINDOW = 10


def recurrence_rows(found: dict[str, Any]) -> list[Row]:
    polars: Any = found.get("Polars")

    def over_groups(name: str, apply: Callable[[Any], Any]) -> Row:
        def calls(i: Inputs) -> dict[str, Call]:
            frame = polars.DataFrame({"x": i.weights.numpy(), "id": i.row_ids.numpy()}).set_sorted("id")
            return {"Polars": lambda: frame.select(apply(polars.col("x")).over("id"))["x"]}

        return Row(name, calls, (1,))

    def convolution(i: Inputs) -> dict[str, Call]:
        """PyTorch gets its channels first, made beforehand."""
        taps, channels = i.taps.shape
        weight = i.taps.t()[:, None].contiguous()
        padded, each = i.padded.transpose(1, 2).contiguous(), [rows.t().contiguous()[None] for rows in i.views]

        def causal(x: torch.Tensor) -> torch.Tensor:
            return conv1d(x, weight, padding=taps - 1, groups=channels)[..., : x.shape[2]]

        return {
            "PyTorch: padded": Finished(lambda: causal(padded), lambda r: r.transpose(1, 2)[i.mask]),
            "PyTorch: each": Finished(lambda: [*map(causal, each)], lambda r: torch.cat(r, 2)[0].t().contiguous()),
        }

    return [
        over_groups("weighted running mean", lambda x: x.ewm_mean(alpha=0.25)),
        over_groups("rolling mean", lambda x: x.rolling_mean(WINDOW, min_samples=1)),
        over_groups("rolling max", lambda x: x.rolling_max(WINDOW, min_samples=1)),
        over_groups("rolling variance", lambda x: x.rolling_var(WINDOW, min_samples=1, ddof=0)),
        Row("convolution", convolution, pads=True),
    ]
