"""Lists the files to give clang-tidy so that it reads each source once, and leaves one compile command for each.

Most of its time goes to the headers, so files that share those are read together, as one unit that includes them.
The programs in tests/api are compatibility tests, kept exactly as they were written.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Group(NamedTuple):
    model: str  # the file whose flags it takes
    joined: str  # patterns of files that define what headers declare, and so stay in the global namespace
    wrapped: str = ""  # patterns of files that each get a namespace of their own


GROUPS = {
    "kernels": Group("include/jagged/compiled/copies.cpp", "include/jagged/compiled/*.cpp"),
    "examples": Group(
        "docs/examples/jobs/speech.cpp", "docs/examples/jobs/compare.cpp", "docs/examples/**/*.cpp docs/api/*.cpp"
    ),
    "loops": Group("benchmarks/attention/loops.cpp", "benchmarks/*/loops.cpp"),
    "bench": Group(
        "benchmarks/dense.cpp",
        "benchmarks/main.cpp benchmarks/computations/main.cpp benchmarks/moves/main.cpp",
        "benchmarks/*.cpp benchmarks/*/main.cpp benchmarks/*/limits.cpp benchmarks/peers/*.cpp benchmarks/bags/*.cpp",
    ),
    "tests": Group(
        "tests/interop/executors.cpp",
        "tests/support/cpu_devices.cpp tests/interop/mdspan.cpp",
        "tests/dense/*.cpp tests/host/a*.cpp tests/host/threads.cpp tests/interop/[de]*.cpp",
    ),
    "guests": Group(
        "tests/guest/mixed.cpp",
        "tests/packaging/**/*.cpp packaging/**/*.cpp tests/gpu/link_order.cpp",
        "tests/guest/*.cpp tests/fuzz/*.cpp tests/host/with_exceptions.cpp",
    ),
    "simulated": Group("tests/simulator/devices.cpp", "tests/simulator/*.cpp tests/gpu/[fgs]*.cpp"),
}
ALONE = [Path("tests/guest/program.cpp").resolve()]  # its macros must come before the headers

build = Path(sys.argv[1])
database = build / "compile_commands.json"
commands = {entry["file"]: entry for entry in reversed(json.loads(database.read_text()))}
units = sorted(build.resolve().glob("tests/suite_*.cpp"))
included = {Path(name).resolve() for unit in units for name in re.findall('"(.*)"', unit.read_text())}


def tracked(*patterns: str) -> list[Path]:
    names = subprocess.check_output(["git", "ls-files", *patterns], text=True).split()
    return [path for name in names if (path := Path(name).resolve()) not in included]


def take(patterns: str) -> list[Path]:
    """The files that match and are in no unit yet."""
    matches = tracked(*(f":(glob){pattern}" for pattern in patterns.split())) if patterns else []
    files = [file for file in matches if file not in ALONE]
    included.update(files)
    return files


def flags_of(file: Path) -> list[str]:
    """The definitions and library folders that the build gives it."""
    return re.findall(r" (?:-D|-isystem )\S+", commands.get(str(file), {}).get("command", ""))


for name, group in GROUPS.items():
    joined, wrapped = take(group.joined), take(group.wrapped)
    # A wrapped file's headers come first, outside its namespace.
    lines = [
        f"#include {header}" if header[0] == "<" else f'#include "{file.parent / header[1:-1]}"'
        for file in wrapped
        for header in re.findall(r'^#include ([<"].*[>"])', file.read_text(), re.MULTILINE)
    ]
    lines += [f'namespace {name}::file_{i} {{\n#include "{file}"  // NOLINT\n}}' for i, file in enumerate(wrapped)]
    lines += [f'#define main main_{i}\n#include "{file}"  // NOLINT\n#undef main' for i, file in enumerate(joined)]
    unit = build.resolve() / f"{name}.cpp"
    unit.write_text("\n".join(lines) + "\n")
    entry = commands[str(Path(group.model).resolve())]
    flags = "".join(dict.fromkeys(flag for file in joined + wrapped for flag in flags_of(file)))
    command = entry["command"].replace(entry["file"], str(unit)) + flags + " -Wno-return-type -Wno-shadow"
    commands[str(unit)] = entry | {"file": str(unit), "command": command}
    units.append(unit)

database.write_text(json.dumps(list(commands.values())))
print(*units, *tracked("*.cpp", ":!tests/api"), sep="\n")
