"""Checks that the library's includes are spelled <jagged/...>, and point only to the same layer or an earlier one."""

import re
import sys
from pathlib import Path

LAYERS = [
    "core/",
    "layout/",
    "math/",
    "backend/primitives.hpp",
    "backend/cpu/",
    "backend/gpu/",
    "backend/cuda/",
    "ops/detail/checks/",
    "ops/detail/jobs/",
    "ops/detail/builds/",
    "ops/arguments/",
    "ops/move/",
    "ops/indices/",
    "ops/layouts/",
    "ops/compute/",
    "ops/edit/",
    "ops/nested/",
    "ops/plan/",
    "ops/tensors/",
    "ops/torch/",
    "compiled/",
    "jagged.hpp",
    "cuda.cuh",
    "attention",
    "dense",
    "interop/",
]
ROOT = Path(__file__).resolve().parent.parent / "include" / "jagged"


def layer_of(name: str) -> int:
    for layer, prefix in enumerate(LAYERS):
        if name.startswith(prefix):
            return layer
    sys.exit(f"{name} is in no layer")


def problems_in(name: str, text: str) -> list[str]:
    problems = [f"{name}: spell {other} as <jagged/...>" for other in re.findall(r'^#include (".*")', text, re.M)]
    for other in re.findall(r'^#(?:include <|define JAGGED_DETAIL_KERNELS ")jagged/([^>"]+)', text, re.M):
        if layer_of(other) > layer_of(name):
            problems.append(f"{name} includes {other}, which is in a later layer")
    return problems


def main() -> None:
    files = sorted(path for path in ROOT.rglob("*") if path.is_file())
    problems = [line for path in files for line in problems_in(path.relative_to(ROOT).as_posix(), path.read_text())]
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
