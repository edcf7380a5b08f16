"""Small PDF files, written by hand."""

import zlib


def stream(data, entries=""):
    data = data.encode("cp1252") if isinstance(data, str) else data
    return b"<<%b/Length %d>>stream\n%b\nendstream" % (entries.encode(), len(data), data)


def packed(data, times=1):
    for _ in range(times):
        data = zlib.compress(data, 1)
    return stream(data, f"/Filter[{'/FlateDecode' * times}]")


def pdf(*pages, extra=(), resources="", font="", page="", trailer=""):
    """A page is its drawing commands or a whole stream. `extra` objects are numbered from 3."""
    first = 3 + len(extra)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(pages)))
    courier = f"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding{font}>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]"
        f"/Resources<</Font<</F{courier}>>{resources}>>>>",
        *extra,
    ]
    for commands in pages:
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R{page}>>")
        objects.append(stream(commands) if isinstance(commands, str) else commands)
    numbered = b"".join(
        b"%d 0 obj\n%b\nendobj\n" % (number, each.encode() if isinstance(each, str) else each)
        for number, each in enumerate(objects, 1)
    )
    return b"%%PDF-1.4\n%btrailer\n<</Root 1 0 R%b>>\n%%%%EOF" % (numbered, trailer.encode())


def printed(*lines, x=72, y=720, size=10):
    """Lines one under another. Each letter is 0.6 of `size` wide, and an empty line is a gap."""
    return "".join(
        f"BT /F {size} Tf {x} {y - 1.2 * size * row} Td ({line}) Tj ET\n"
        for row, line in enumerate(lines)
        if line
    )
