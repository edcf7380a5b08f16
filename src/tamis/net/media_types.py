"""Which media types and file suffixes may be documents."""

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
_DOCUMENT_TYPES = frozenset(
    {"text/html", "application/xhtml+xml", "text/plain", "text/markdown", "application/pdf"}
)
_VAGUE_TYPES = frozenset(
    {"", "application/octet-stream", "application/gzip", "application/x-gzip", "*/*"}
)


def media_type(headers: dict[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].rpartition(",")[2].strip().lower()


def may_be_document(headers: dict[str, str]) -> bool:
    kind = media_type(headers)
    known = kind in _DOCUMENT_TYPES or kind in _VAGUE_TYPES or "/" not in kind
    return known or (kind.endswith("xml") and not kind.startswith("image/"))
