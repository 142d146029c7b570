"""Checks that each C++ block of the manual stands, line for line, in a file that the build compiles."""

import re
import sys
from pathlib import Path


def squeezed(code: str) -> str:
    return "".join(f"\n{line.strip()}" for line in code.splitlines() if line.strip())


compiled = [
    squeezed(path.read_text())
    for folder in ("docs/examples", "tests")
    for path in Path(folder).rglob("*")
    if path.suffix in {".cpp", ".hpp", ".cu"}
]
strays = [
    f"{page}: this is in no compiled file:\n{block}"
    for page in [Path("README.md"), *Path("docs").glob("*.md")]
    for block in re.findall(r"^```cpp\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    if not any(squeezed(block) in code for code in compiled)
]
sys.exit("\n".join(strays) or None)
