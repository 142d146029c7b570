"""What the models' export scripts share: lines of text in, and raw arrays out."""

import argparse
from pathlib import Path

import torch


def lines_of(path: str) -> list[str]:
    """An argparse type: the lines of a UTF-8 file that are not blank."""
    try:
        text = Path(path).read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise argparse.ArgumentTypeError(f"cannot read {path} as UTF-8: {error}") from error
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if not lines:
        raise argparse.ArgumentTypeError(f"{path} has no text")
    return lines


def catted(name: str, sequences: list[list[int]], dtype: torch.dtype = torch.int64) -> dict[str, torch.Tensor]:
    return {
        name: torch.tensor([item for sequence in sequences for item in sequence], dtype=dtype),
        f"{name}.lengths": torch.tensor([len(sequence) for sequence in sequences], dtype=torch.int64),
    }


def write(folder: Path, arrays: dict[str, torch.Tensor]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        array.detach().contiguous().numpy().tofile(folder / name)
