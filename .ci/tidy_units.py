"""Lists the files to give clang-tidy so that it reads each source once, and leaves one compile command for each.

Most of its time goes to the library's templates, so the operation tests are read as the units that include them.
The programs in tests/api are compatibility tests, kept exactly as they were written.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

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
database.write_text(json.dumps(list(commands.values())))

units = sorted(build.glob("tests/suite_*.cpp"))
included = {Path(name).resolve() for unit in units for name in parts_of(unit)}
sources = subprocess.check_output(["git", "ls-files", "*.cpp", ":!tests/api"], text=True).split()
print(*units, *(source for source in sources if Path(source).resolve() not in included), sep="\n")
