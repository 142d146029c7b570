"""Lists the files to give clang-tidy so that it reads each source once, and leaves one compile command for each.

Most of its time goes to the headers, so files that share those are read together, as one unit that includes them.
The programs in tests/api are compatibility tests, kept exactly as they were written.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

# For each unit: its namespace, the file whose flags it takes, and what it includes.
GROUPS = {
    "examples": ("docs/examples/jobs/speech.cpp", ["docs/examples/*.cpp", "docs/examples/jobs/*.cpp"]),
    "bench": ("benchmarks/dense.cpp", ["benchmarks/*.cpp", "benchmarks/paged/*.cpp", "benchmarks/small_*/*.cpp"]),
    "tests": ("tests/dense/layers.cpp", ["tests/dense/*.cpp", "tests/host/attention.cpp", "tests/host/threads.cpp"]),
}
ALONE = ["benchmarks/main.cpp", "docs/examples/jobs/compare.cpp"]  # they define what headers declare

build = Path(sys.argv[1])
database = build / "compile_commands.json"
commands = {entry["file"]: entry for entry in reversed(json.loads(database.read_text()))}


def parts_of(unit: Path) -> list[str]:
    return re.findall('"(.*)"', unit.read_text())


# What only the simulator's units include is read alone, with their flags.
for unit in build.resolve().glob("tests/simulator/suite_*.cpp"):
    for part in (str(Path(name).resolve()) for name in parts_of(unit)):
        entry = commands[str(unit)]
        commands.setdefault(part, entry | {"file": part, "command": entry["command"].replace(str(unit), part)})

units = sorted(build.resolve().glob("tests/suite_*.cpp"))
included = {Path(name).resolve() for unit in units for name in parts_of(unit)}


def tracked(*patterns: str) -> list[Path]:
    names = subprocess.check_output(["git", "ls-files", *patterns], text=True).split()
    return [path for name in names if (path := Path(name).resolve()) not in included]


# Each file gets a namespace of its own, and its headers come first, outside that.
for name, (model, patterns) in GROUPS.items():
    files = tracked(*(f":(glob){pattern}" for pattern in patterns), *(f":!{each}" for each in ALONE))
    unit = build.resolve() / f"{name}.cpp"
    lines = [
        f"#include {header}" if header[0] == "<" else f'#include "{file.parent / header[1:-1]}"'
        for file in files
        for header in re.findall(r'^#include ([<"].*[>"])', file.read_text(), re.MULTILINE)
    ]
    lines += [f'namespace {name}::file_{i} {{\n#include "{file}"  // NOLINT\n}}' for i, file in enumerate(files)]
    unit.write_text("\n".join(lines) + "\n")
    entry = commands[str(Path(model).resolve())]
    command = entry["command"].replace(entry["file"], str(unit)) + " -Wno-return-type -Wno-shadow"
    commands[str(unit)] = entry | {"file": str(unit), "command": command}
    units.append(unit)
    included.update(files)

database.write_text(json.dumps(list(commands.values())))
print(*units, *tracked("*.cpp", ":!tests/api"), sep="\n")
