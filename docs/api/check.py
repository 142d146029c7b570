"""Checks Doxygen's XML of the public names: their text, their signatures, and their links in docs/calls.md."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

CALLS = Path(__file__).resolve().parents[1] / "calls.md"


class Entry(NamedTuple):
    name: str  # as in `top_k`, `dense::sum` or `catted::offsets`
    is_inner: bool  # it belongs to a class or an enum
    header: str
    result: str
    signature: str
    text: str


def text_of(node: ElementTree.Element, *tags: str) -> str:
    return " ".join("".join(part.itertext()) for tag in tags for part in node.findall(tag)).strip()


def entry(node: ElementTree.Element, name: str, is_inner: bool) -> Entry:
    location = node.find("location")
    header = "" if location is None else location.get("file", "")
    signature = text_of(node, "templateparamlist", "type", "argsstring", "initializer", "basecompoundref")
    result = text_of(node, "type") if node.get("kind") == "function" else ""
    text = text_of(node, "briefdescription", "detaileddescription")
    return Entry(name.removeprefix("jagged::"), is_inner, header, result, signature, text)


def entries_in(folder: Path) -> Iterator[Entry]:
    compounds = [node for path in sorted(folder.glob("*.xml")) for node in ElementTree.parse(path).iter("compounddef")]
    classes = {text_of(node, "compoundname") for node in compounds if node.get("kind") in ("class", "struct")}
    seen = set()
    for compound in compounds:
        scope = text_of(compound, "compoundname")
        is_class = compound.get("kind") in ("class", "struct")
        if is_class:
            yield entry(compound, scope.partition("<")[0], scope.rpartition("::")[0] in classes)
        for member in compound.iter("memberdef"):
            if member.get("id") in seen:
                continue
            seen.add(member.get("id"))
            name = text_of(member, "qualifiedname") or text_of(member, "name")
            yield entry(member, name, is_class)
            for value in member.findall("enumvalue"):
                yield entry(value, f"{name}::{text_of(value, 'name')}", True)


def reference_problems(entries: list[Entry]) -> Iterator[str]:
    for each in entries:
        if not each.text:
            yield f"{each.header}: {each.name} has no text"
        if "detail::" in each.signature:
            yield f"{each.header}: {each.name} shows detail::; see SPELLINGS in docs/api/declarations.py"
        if re.search(r"\bauto$", each.result) and not re.search(r"\b[Rr]eturns\b", each.text):
            yield f"{each.header}: {each.name} gives auto, so its text must say what it returns"


def page_problems(entries: list[Entry], page: str) -> Iterator[str]:
    """A name is linked as [`name`][label], and the label leads to a header that declares it."""
    headers = defaultdict(set)
    for each in entries:
        if not each.is_inner:
            headers[each.name].add(f"../include/{each.header}")
    targets = dict(re.findall(r"^\[(\S+)\]: (\S+)$", page, re.M))
    links = re.findall(r"\[`([^`]+)`\]\[(\S+?)\]", page)
    counts = Counter(name for name, _ in links)
    for name in sorted(headers):
        if counts[name] != 1:
            yield f"docs/calls.md links {name} {counts[name]} times, but must once: to {min(headers[name])}"
    for name, label in links:
        if name not in headers:
            yield f"docs/calls.md links {name}, which is no public name"
        elif targets.get(label) not in headers[name]:
            yield f"docs/calls.md must link {name} to {min(headers[name])}"


def main() -> None:
    entries = list(entries_in(Path(sys.argv[1])))
    sys.exit("\n".join([*reference_problems(entries), *page_problems(entries, CALLS.read_text())]) or None)


if __name__ == "__main__":
    main()
