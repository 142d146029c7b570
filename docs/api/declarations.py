"""The input filter for Doxygen: writes the headers' public declarations, with their comments, to a folder.

It leaves out bodies, private members, `detail` namespaces, the template parameters that only choose an overload,
deleted functions, destructors, copies and moves. A class gets the public members of its `detail` base.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from families import FAMILIES, family_of

HEADERS = Path(__file__).resolve().parents[2] / "include" / "jagged"

# How a signature shows each internal name that a caller meets. front.md explains the stand-ins.
SPELLINGS = [
    (r"(?:detail::)?\b(?:value_of|cell_of|source_value|packed_value)<(?:const )?(\w+)>", r"element_of<\1>"),
    (r"typename detail::entry_view<(?:const )?(\w+)>::value_type", r"element_of<\1>"),
    (r"detail::braced_integers", "std::initializer_list<index_t>"),
    (r"detail::braced<(\w+)>& (\w+)", r"index_t (&\2)[\1]"),
    (r"detail::flag", "bool"),
    (r"detail::nothing", "as_described"),
    (r"detail::index_max", "INT64_MAX"),
    (r"detail::size_limit", "size_limit"),
    (r"detail::position_iterator<\w+>", "iterator"),
    (r"detail::list_batch<\w+>", "batch<list<Space>, T, Rank>"),
    (r"detail::full_batch<\w+>", "batch<padded<Space>, T, Rank>"),
    (r"detail::merged_levels<[^>]+>", "one_level_less"),
    (r"detail::held_view<Space, \d>", "tensor_view<const index_t, 1, Space>"),
    (r"auto (\w+) = detail::(operation<\d>).*", r"\2 \1"),
    (r"(using \w+ =) .*detail::.*", r"\1 as_described"),
]
# Only the library can make these, so a member that has one is not for callers.
INTERNAL = re.compile(
    r"detail::(unchecked|allocation|raw_view|cpu_settings|layout_handle|coded_values|length_bounds|fp16|bf16)\b"
    r"|\blayout_kind kind\b"
    r"|/\*rest\*/"  # marks an overload that only words a compile error
)
CHOOSES_OVERLOAD = re.compile(r",? ?(?:detail::(?:when|if_flat)|std::enable_if_t)<.*?> = 0(?=[,>])")
TEMPLATE = r"(?:template <.*?> )?"


@dataclass
class Declaration:
    comment: str
    head: str  # on one line, without a body or initialisers
    body: str  # with its braces; empty if it has none

    @property
    def function_name(self) -> str:
        found = re.search(r"(operator\(\)|operator\S+?|~?\w+)\(", self.head)
        return found[1] if found else ""


def masked(code: str) -> str:
    """The same length of text, with comments and literals blank."""
    pattern = r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'"""
    return re.sub(pattern, lambda found: " " * len(found[0]), code, flags=re.S)


def past_bracket(mask: str, start: int) -> int:
    depth = 0
    for found in re.compile(r"[(){}]").finditer(mask, start):
        depth += 1 if found[0] in "({" else -1
        if depth == 0:
            return found.end()
    sys.exit(f"no bracket closes {mask[start : start + 80]}")


def without_macros(code: str) -> str:
    code = re.sub(r"^ *#(?:.*\\\n)*.*\n", "", code, flags=re.M)
    while found := re.search(r"JAGGED_DETAIL_\w+\(", mask := masked(code)):
        code = code[: found.start()] + code[past_bracket(mask, found.end() - 1) :]
    return re.sub(r"JAGGED_(DETAIL_\w+|HOST_DEVICE)\b(?!`)\s*", "", code)


def declarations_in(code: str) -> Iterator[Declaration]:
    mask, done = masked(code), 0
    while first := re.compile(r"\S").search(mask, done):
        comment = "".join(re.findall(r"^ *(///(?!<).*\n)", code[done : first.start()].split("\n\n")[-1], re.M))
        if label := re.compile(r"(public|protected|private):").match(mask, first.start()):
            done = label.end()
            yield Declaration("", label[0], "")
            continue
        done, brace, body = first.start(), 0, ""
        while mark := re.compile(r"[({;]").search(mask, done):
            done = mark.end() if mark[0] == ";" else past_bracket(mask, mark.start())
            if mark[0] == "{" and not brace:
                brace, body = mark.start(), code[mark.start() : done]
            goes_on = mark[0] == "(" or (mark[0] == "{" and re.compile(r"\s*[{,;>]").match(mask, done))
            if not goes_on:
                break
        head = re.sub(r"//.*", "", code[first.start() : brace or done - 1])
        head = re.sub(r"\) : .*", ")", " ".join(head.split()).replace(") noexcept : ", ") : "))
        if trailing := re.compile(r" +///< (.*\n)").match(code, done):
            comment += "/// " + trailing[1]
        yield Declaration(comment, head.replace("< ", "<").replace("( ", "("), body)


def sections_of(body: str, access: str) -> Iterator[tuple[str, Declaration]]:
    for member in declarations_in(body[1:-1]):
        if member.head in ("public:", "protected:", "private:"):
            access = member.head[:-1]
        else:
            yield access, member


def is_for_callers(head: str, owner: str) -> bool:
    copies_or_moves = re.search(rf"\b(operator=|{owner})\((const )?{owner}&*( \w+)?\)", head) if owner else None
    is_plumbing = re.match(rf"{TEMPLATE}(static_assert|friend (?!.*operator)|using namespace|(virtual )?~)", head)
    return not (copies_or_moves or is_plumbing or head.endswith("= delete") or INTERNAL.search(head))


def spelled(head: str) -> str:
    head = CHOOSES_OVERLOAD.sub("", head).replace("template <> ", "") if "> = 0" in head else head
    for internal, shown in SPELLINGS:
        head = re.sub(internal, shown, head)
    return re.sub(r"/\*(\w+)\*/", r"\1", head.replace("[[nodiscard]] ", ""))


def base_members(name: str) -> list[Declaration]:
    """The public members of the class `detail::name`."""
    for path in sorted(HEADERS.rglob("*.hpp")):
        code = path.read_text()
        if found := re.search(rf"^class {name} \{{", code, re.M):
            base = next(declarations_in(without_macros(code[found.start() :])))
            members = (member for access, member in sections_of(base.body, "private") if access == "public")
            return [member for member in members if is_for_callers(member.head, name)]
    sys.exit(f"there is no class {name}")


def shown_class(item: Declaration, keyword: str, name: str) -> str:
    head, _, base = item.head.partition(" : public detail::")
    sections = list(sections_of(item.body, "private" if keyword == "class" else "public"))
    members = [member for access, member in sections if access == "public"]
    if base:
        members += base_members(base.partition("<")[0])
    text = "".join(shown(members, name))
    for access, member in sections:
        if access != "public" and (alias := re.match(r"using (\w+) = (.*)", member.head)):
            text = re.sub(rf"^(?!///)(.*?)\b{alias[1]}\b", rf"\1{alias[2]}", text, flags=re.M)
    return f"{item.comment}{spelled(head)} {{\npublic:\n{text}}};\n"


def shown(items: list[Declaration], owner: str = "") -> Iterator[str]:
    before = Declaration("", "", "")
    for item in items:
        if owner and not item.comment and item.function_name and item.function_name == before.function_name != owner:
            item.comment = before.comment  # a member's const and other forms share their text
        before = item
        kind = re.match(rf"{TEMPLATE}(?<!enum )(class|struct) (\w+)(<[^(]*>)?( final)?( : .*)?$", item.head)
        if item.head.startswith("namespace"):
            inner = "" if "detail" in item.head else "".join(shown(list(declarations_in(item.body[1:-1]))))
            if inner:
                yield f"{item.head} {{\n///@{{\n\n{inner}\n///@}}\n}}\n"
        elif not is_for_callers(item.head, owner) or re.search(r"\) -> \w+<", item.head):  # a deduction guide
            continue
        elif item.head.startswith("enum"):
            yield f"{item.comment}{item.head} {item.body};\n"
        elif not kind:
            yield f"{item.comment}{spelled(item.head)};\n"
        elif item.body:  # else it only declares the name
            yield shown_class(item, kind[1], kind[2])


def public_macros(code: str) -> str:
    found = re.findall(r"((?:^///.*\n)*)(?:^#if.*\n)?^#define (JAGGED_(?!DETAIL)\w+)(.*)\n(?!.*#undef \2)", code, re.M)
    first = {name: f"{comment}#define {name}{value}\n" for comment, name, value in reversed(found)}
    return "///@{\n\n" + "".join(reversed(first.values())) + "///@}\n" if first else ""


def filtered(name: str, code: str) -> str:
    """The header as a Doxygen group within its family, which its opening comment describes."""
    text = public_macros(code) + "".join(shown(list(declarations_in(without_macros(code)))))
    if not text:
        return ""
    group = re.sub(r"\W", "_", name)
    opening = re.sub(r"^//", "///", re.split(r"^#", code, maxsplit=1, flags=re.M)[0], flags=re.M)
    text = text.replace("///@{", f"/// \\addtogroup {group}\n///@{{")
    return f"/// \\file\n\n/// \\defgroup {group} {name}\n/// \\ingroup {family_of(name)}\n{opening}\n{text}"


def main() -> None:
    folder = Path(sys.argv[1])
    for path in sorted([*HEADERS.rglob("*.hpp"), *HEADERS.rglob("*.cuh")]):
        name = path.relative_to(HEADERS).as_posix()
        if text := filtered(name, path.read_text()):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    pages = (
        f"/// \\defgroup {key} {family.title}\n/// \\snippet {family.examples} {key}\n\n"
        for key, family in FAMILIES.items()
    )
    (folder / "families.dox").write_text("".join(pages))


if __name__ == "__main__":
    main()
