"""How a pruned tree is written as Markdown, and the blemishes that are taken out of it."""

import re

from turbohtml import Element, Markdown

from tamis.content.main_text.markup import FORMULA

_FENCE = re.compile(r"[ >*\d.)-]*(```+)[^`]*")
_BARE_BULLET = re.compile(r" *(?:[-*]|\d+\.) *")
# The renderer puts an empty comment in an item whose first line has no text.
_FILLER = "<!---->"
_FILLED = re.compile(rf"[ >*\d.)-]*{_FILLER}")
# The renderer escapes the dot after any number that starts a line, lest it be an item's.
_DECIMAL = re.compile(r"^([ >*-]*\d+)\\\.(?=\d)")
# Two bold runs that touch, and the spaces that emphasis adds beside a space.
_IDLE = re.compile(r"(?<![*\\])\*{4}(?!\*)|(?<=\* ) (?=\S)|(?<=\S ) (?=\*)|^ (?=\*+\S)")


def rendered(body: Element) -> str:
    return "\n".join(_tidied(body.to_markdown(_STYLE).split("\n"))).strip()


def _tidied(lines: list[str]) -> list[str]:
    """Outside code, any run of empty lines and line breaks is one break between paragraphs."""
    tidy: list[str] = []
    fence = bullet = ""
    for line in lines:
        if line.endswith(_FILLER) and not fence and _FILLED.fullmatch(line):
            line = line.removesuffix(_FILLER).rstrip()
        if "```" in line and (match := _FENCE.fullmatch(line)):
            fence = "" if match[1] == fence else fence or match[1]
        elif fence:
            pass
        elif line.strip(" >") in ("", "\\"):
            if tidy and tidy[-1].strip(" >") and not bullet:
                tidy[-1:] = [tidy[-1].rstrip(), line.rstrip(" \\")]
            elif tidy and ">" not in line and not bullet:
                tidy[-1] = ""
            continue
        elif len(line) < 40 and _BARE_BULLET.fullmatch(line) and not bullet:
            bullet = f"{line.rstrip()} "
            continue
        else:
            line = _mended(line)
        if bullet and line.startswith(" " * len(bullet)):
            line = bullet + line[len(bullet) :]
        tidy.append(line)
        bullet = ""
    return tidy


def _mended(line: str) -> str:
    if "\\." in line[:40]:
        line = _DECIMAL.sub(r"\1.", line)
    if "`" in line:
        return line
    if "*" in line and ("  " in line or "****" in line or line[0] == " "):
        line = _IDLE.sub("", line)
    return line.replace("<br> |", " |") if line[-1] == "|" else line


def _emphasis(element: Element, inner: str) -> str:
    """Always in asterisks. The renderer would write HTML wherever a strict parser might trip."""
    if not (words := inner.strip()) or "\n" in words:
        return inner
    # The renderer has escaped what would mean something at the start of a line.
    words = _DECIMAL.sub(r"\1.", words) if "\\." in words else words
    words = words[1:] if words.startswith("\\:") else words
    mark, text = "**" if element.tag in ("b", "strong") else "*", element.text
    return f"{' ' * text[:1].isspace()}{mark}{words}{mark}{' ' * text[-1:].isspace()}"


_STYLE = Markdown(
    tables=Markdown.Tables(header="detect"),
    converters={
        FORMULA: lambda element, _: element.text,
        **dict.fromkeys(("b", "strong", "i", "em"), _emphasis),
    },
)
