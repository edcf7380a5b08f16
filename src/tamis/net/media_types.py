"""Which media types and file suffixes may be documents."""

import re

# Not worth a request to find out. Anything else is judged by its Content-Type.
NON_DOCUMENT_SUFFIXES = frozenset(
    """jpg jpeg png gif webp avif svg ico bmp tif tiff css woff woff2 ttf eot mp3 mp4 m4a m4v avi
    mov mkv webm ogg ogv wav flac wmv flv swf zip tgz bz2 xz rar 7z tar exe msi dmg iso apk deb rpm
    epub""".split()
)
_OFFICE_XML, _OPENDOCUMENT = (
    "application/vnd.openxmlformats-officedocument",
    "application/vnd.oasis.opendocument",
)
TYPES_BY_SUFFIX = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "text/html"),
    ".txt": "text/plain",
    ".md": "text/markdown",
    ".pdf": "application/pdf",
    ".docx": f"{_OFFICE_XML}.wordprocessingml.document",
    ".pptx": f"{_OFFICE_XML}.presentationml.presentation",
    ".xlsx": f"{_OFFICE_XML}.spreadsheetml.sheet",
    ".odt": f"{_OPENDOCUMENT}.text",
    ".odp": f"{_OPENDOCUMENT}.presentation",
    ".ods": f"{_OPENDOCUMENT}.spreadsheet",
    ".doc": "application/msword",
    ".ppt": "application/vnd.ms-powerpoint",
    ".xls": "application/vnd.ms-excel",
    ".rtf": "application/rtf",
    "": "",
}
_DOCUMENT_TYPES = frozenset({"text/html", "text/plain", "text/markdown"})
# Servers have many ways to say "some file", or to misspell PDF. The first bytes then decide.
_VAGUE_SUBTYPE = re.compile(
    r"pdf|acrobat|octet|download|binary|unknown|attachment|save|zip|^(?:x-)?(?:file|data|\*|)$"
)
_OFFICE_TYPE = re.compile(
    r"officedocument|opendocument\.(?:text|spreadsheet|presentation)|word|excel|powerpoint|rtf"
    r"|ms-office|/(?:x-)?(?:doc|ppt|xls)x?$"
)
_ATTACHED = re.compile(r"\.(?:pdf|(?:doc|ppt|xls)x?|od[tps]|rtf)\b", re.IGNORECASE)


def media_type(headers: dict[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].rpartition(",")[2].strip().lower()


def is_office(kind: str) -> bool:
    return bool(_OFFICE_TYPE.search(kind))


def may_be_document(headers: dict[str, str]) -> bool:
    if (kind := media_type(headers)) in _DOCUMENT_TYPES:
        return True
    if _VAGUE_SUBTYPE.search(kind.partition("/")[2]) or is_office(kind):
        return True
    if _ATTACHED.search(headers.get("content-disposition", "")):
        return True
    return kind.endswith("xml") and not kind.startswith("image/")
