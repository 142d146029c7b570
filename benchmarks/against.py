#!/usr/bin/env python3
"""Races the working tree against a commit, and lists the cells that have become over 15% slower.

Both sides are the working tree's benchmark programs, built header-only at -O2 by $CXX, and differ only in the headers.
A family that the commit cannot build is skipped. The exit status is 1 if any cell is listed, or if none was raced."""

import argparse
import hashlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "benchmarks"
BUILD = ROOT / "build" / "against"
FAMILIES = ["computations", "moves", "everyday", "small_batches", "recurrences", "paged", "attention"]
# In the order of `element` in computations/problem.hpp.
TYPES = {
    "float": "float",
    "double": "double",
    "fp16": "Eigen::half",
    "bf16": "Eigen::bfloat16",
    "int8": "std::int8_t",
    "int16": "std::int16_t",
    "int32": "std::int32_t",
    "int64": "std::int64_t",
}
COMPILER = [*shlex.split(os.environ.get("CXX", "g++")), "-std=c++17", "-O2", "-pthread"]
# glibc then keeps what is freed, so that a warm call faults in no page.
KEEP_MEMORY = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1099511627776"
SLOWER = 1.15

Cell = tuple[str, int]  # its labels, and how many cells before it have the same
Times = dict[Cell, float]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def headers_of(commit: str) -> Path:
    folder = BUILD / output_of("git", "rev-parse", "--verify", f"{commit}^{{commit}}")
    folder.mkdir(parents=True, exist_ok=True)
    output_of("git", "archive", f"--output={folder / 'include.tar'}", commit, "include")
    output_of("tar", "-xf", folder / "include.tar", "-C", folder)
    return folder / "include"


def compiled(source: Path, flags: list[str]) -> Path:
    """The object file, which is kept under a hash of the preprocessed text and the flags."""
    command = [*COMPILER, *shlex.split(output_of("pkg-config", "--cflags", "eigen3")), *flags, str(source)]
    text = subprocess.run([*command, "-E", "-P"], check=True, capture_output=True, text=True).stdout
    settings = [flag for flag in command if not flag.startswith("-I")]
    target = BUILD / f"{hashlib.sha256((str(settings) + text).encode()).hexdigest()[:24]}.o"
    if not target.exists():
        partial = target.with_suffix(f".{os.getpid()}")
        subprocess.run([*command, "-c", "-o", partial], check=True, capture_output=True, text=True)
        partial.replace(target)
    return target


def built(family: str, headers: Path, options: argparse.Namespace) -> Path:
    folder = SOURCES / family
    sources = [folder / "main.cpp", *folder.glob("loops.cpp")]
    units: list[tuple[Path, list[str]]] = [(source, []) for source in sources]
    if family == "computations":
        chosen = f"-DELEMENTS={sum(1 << list(TYPES).index(name) for name in set(options.types))}"
        units = [(folder / "ours.cpp", [f"-DELEMENT={TYPES[name]}"]) for name in set(options.types)]
        units += [
            (folder / "main.cpp", [chosen, "-Dgeneric=native"]),
            (folder / "loops.cpp", [chosen, "-DLOOPS=native"]),
        ]
    with ThreadPoolExecutor(options.jobs) as pool:
        objects = list(pool.map(lambda unit: compiled(unit[0], [f"-I{headers}", *unit[1]]), units))
    program = BUILD / f"{family}-{hashlib.sha256(str(sorted(objects)).encode()).hexdigest()[:24]}"
    output_of(*COMPILER, *objects, "-o", program)
    return program


def timed(program: Path, pattern: str, options: argparse.Namespace) -> Times:
    with tempfile.NamedTemporaryFile("r") as table:
        arguments = {"seed": options.seed, "cells": options.cells, "set": options.set, "filter": pattern}
        command = [str(program), f"--out={table.name}", *(f"--{name}={value}" for name, value in arguments.items())]
        run = subprocess.run(
            command, env={**os.environ, "GLIBC_TUNABLES": KEEP_MEMORY}, stdout=subprocess.PIPE, text=True
        )
        if run.returncode != 0:
            sys.exit(f"{run.stdout}\n{shlex.join(command)} failed")
        seen: Counter[str] = Counter()
        times: Times = {}
        for line in table:
            *labels, _, seconds = line.split("\t")
            name = " ".join(labels)
            times[name, seen[name]] = float(seconds)
            seen[name] += 1
        return times


def raced(old: Path, new: Path, pattern: str, rounds: int, options: argparse.Namespace) -> dict[Cell, list[float]]:
    """Each cell's least seconds with the commit and with the working tree. The sides take turns to go first."""
    best: dict[Cell, list[float]] = defaultdict(lambda: [float("inf")] * 2)
    for turn in range(rounds):
        for side in (turn % 2, 1 - turn % 2):
            for cell, seconds in timed((old, new)[side], pattern, options).items():
                best[cell][side] = min(best[cell][side], seconds)
    return best


def report(family: str, old: Path, new: Path, options: argparse.Namespace) -> tuple[int, int]:
    """Races one family, and returns how many cells it has and how many are slower. Those have lost twice."""
    cells = raced(old, new, options.filter, options.rounds, options)
    if not cells:
        print(f"{family}: no cell matches")
        return 0, 0
    mean = geometric_mean(before / now for before, now in cells.values())
    suspects = {cell for cell, (before, now) in cells.items() if now > SLOWER * before}
    pattern = "^(" + "|".join(re.escape(name).replace("\\ ", " ") for name, _ in suspects) + ")$"
    again = raced(old, new, pattern, 2 * options.rounds, options) if suspects else {}
    slower = sorted((again[cell][0] / again[cell][1], cell) for cell in suspects)
    slower = [(ratio, cell) for ratio, cell in slower if ratio < 1 / SLOWER]
    print(f"{family}: {mean:.2f} times as fast as {options.commit} over {len(cells)} cells; {len(slower)} are slower")
    for ratio, cell in slower:
        print(f"{ratio:6.2f}  {cell[0]} ({again[cell][0] * 1e6:.3g} to {again[cell][1] * 1e6:.3g} us)")
    return len(cells), len(slower)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES, help="the programs to race")
    parser.add_argument("--types", nargs="+", choices=list(TYPES), default=["float", "int32"], help="of computations")
    parser.add_argument("--seed", type=int, default=1, help="draws the cells")
    parser.add_argument("--cells", type=int, default=1000, help="draws of computations, of all types, and of moves")
    parser.add_argument("--filter", default="", help="a regular expression that a cell's labels must match")
    parser.add_argument("--set", default="", help="portable, avx2 or avx512 in place of the best")
    parser.add_argument("--rounds", type=int, default=2, help="the turns of each side")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="compilers at once")
    parser.add_argument("--build-only", action="store_true", help="to build now, and race when the machine is idle")
    options = parser.parse_args()
    headers = headers_of(options.commit)
    programs = {}
    for family in options.families:
        try:
            new = built(family, ROOT / "include", options)
        except subprocess.CalledProcessError as failure:
            sys.exit(f"{family} does not build in the working tree:\n{failure.stderr}")
        try:
            programs[family] = built(family, headers, options), new
        except subprocess.CalledProcessError as failure:
            reasons = re.findall(r"error: (.*)", failure.stderr or "") or [str(failure)]
            print(f"{family}: skipped, as {options.commit} cannot build it: {reasons[0][:100]}")
    if options.build_only:
        return 0
    counts = [report(family, old, new, options) for family, (old, new) in programs.items()]
    return int(not any(cells for cells, _ in counts) or any(slower for _, slower in counts))


if __name__ == "__main__":
    sys.exit(main())
