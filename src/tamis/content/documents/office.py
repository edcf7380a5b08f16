"""Reading Word, PowerPoint, Excel, OpenDocument and RTF files, with anydoc."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from xml.etree import ElementTree

import anydoc

from tamis.content.documents.extract import Extract
from tamis.net.content_encoding import LARGEST_DOCUMENT, UnreadableError
from tamis.outcomes import Outcome

_PROPERTY_FILES = ("docProps/core.xml", "meta.xml")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def read_office(body: bytes) -> Extract:
    kind = anydoc.format_from_bytes(body)
    try:
        # Encryption or damage hides the format. Told to expect one, the library says what is wrong.
        document = anydoc.to_document(body, kind or "docx")
    except anydoc.EncryptedError as error:
        raise UnreadableError(Outcome.UNREADABLE, "it is encrypted") from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(Outcome.TOO_LARGE, str(error)[:200]) from error
    except anydoc.ConvertError as error:
        if not kind and not body.startswith(b"PK"):  # Installers share Office's old container.
            raise UnreadableError(Outcome.NOT_A_DOCUMENT, "binary data") from error
        raise UnreadableError(Outcome.UNREADABLE, str(error)[:200]) from error
    reader, said = _Reader(), _properties(body)
    notes = (block for note in document.notes for block in note.blocks)
    text = "\n\n".join(reader.blocks([*document.blocks, *notes]))
    day = _DAY.match(said.get("created") or said.get("creation-date", ""))
    return Extract(
        text=text[:LARGEST_DOCUMENT],
        title=said.get("title", ""),
        description=said.get("description") or said.get("subject", ""),
        keywords=said.get("keywords") or said.get("keyword", ""),
        author=said.get("initial-creator") or said.get("creator", ""),
        date=day[0] if day else "",
        links=reader.links,
    )


def _properties(body: bytes) -> dict[str, str]:
    """By their names without namespaces. The formats that are no zip files give none."""
    said: dict[str, str] = {}
    broken = zipfile.BadZipFile, zlib.error, ElementTree.ParseError, RuntimeError, ValueError
    with suppress(*broken), zipfile.ZipFile(io.BytesIO(body)) as package:
        for name in set(_PROPERTY_FILES).intersection(package.namelist()):
            for element in ElementTree.fromstring(package.read(name)).iter():
                if text := (element.text or "").strip():
                    key = element.tag.rpartition("}")[2]
                    said[key] = f"{said[key]}, {text}" if key in said else text
    return said


class _Reader:
    """From anydoc's tree to plain text, noting the links on the way."""

    def __init__(self) -> None:
        self.links: list[tuple[str, str]] = []

    def blocks(self, blocks: Iterable[anydoc.Block]) -> Iterator[str]:
        return filter(None, (self._block(block).strip("\n ") for block in blocks))

    def _block(self, block: anydoc.Block) -> str:
        if content := block.content:
            return self._inlines(content)
        if listed := block.list:
            return "\n".join(line for item in listed.items for line in self.blocks(item.blocks))
        if table := block.table:
            rows = ("\t".join(map(self._cell, row)).rstrip() for row in table.grid)
            return "\n".join(filter(None, rows))
        return block.text or "\n\n".join(self.blocks(block.blocks or ()))

    def _cell(self, slot: anydoc.CellSlot) -> str:
        return " ".join(self.blocks(cell.blocks)) if (cell := slot.cell) else ""

    def _inlines(self, inlines: list[anydoc.Inline]) -> str:
        return "".join(map(self._inline, inlines))

    def _inline(self, inline: anydoc.Inline) -> str:
        if inline.kind == "line_break":
            return "\n"
        text = inline.text or self._inlines(inline.content or [])
        if (target := inline.target) and target.kind != "anchor":
            self.links.append((target.value, text))
        return text
