"""Which media types and file suffixes may be documents."""

import re

# Not worth a request to find out. Anything else is judged by its Content-Type.
NON_DOCUMENT_SUFFIXES = frozenset(
    """jpg jpeg png gif webp avif svg ico bmp tif tiff css woff woff2 ttf eot mp3 mp4 m4a m4v avi
    mov mkv webm ogg ogv wav flac wmv flv swf zip tgz bz2 xz rar 7z tar exe msi dmg iso apk deb rpm
    doc docx xls xlsx ppt pptx odt epub""".split()
)
TYPES_BY_SUFFIX = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "text/html"),
    ".txt": "text/plain",
    ".md": "text/markdown",
    ".pdf": "application/pdf",
    "": "",
}
_DOCUMENT_TYPES = frozenset({"text/html", "text/plain", "text/markdown"})
# Servers have many ways to say "some file", or to misspell PDF. The first bytes then decide.
_VAGUE_SUBTYPE = re.compile(
    r"pdf|acrobat|octet|download|binary|unknown|attachment|save|gzip|^(?:x-)?(?:file|data|\*|)$"
)
_ATTACHED = re.compile(r"\.pdf\b", re.IGNORECASE)


def media_type(headers: dict[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].rpartition(",")[2].strip().lower()


def may_be_document(headers: dict[str, str]) -> bool:
    if (kind := media_type(headers)) in _DOCUMENT_TYPES:
        return True
    if _VAGUE_SUBTYPE.search(kind.partition("/")[2]):
        return True
    if _ATTACHED.search(headers.get("content-disposition", "")):
        return True
    return kind.endswith("xml") and not kind.startswith("image/")
