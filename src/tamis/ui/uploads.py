"""Files that a visitor sends. A visitor never names a path on the server."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.datastructures import UploadFile

from tamis.errors import TamisError, UsageError

TREE = "uploads"


class Uploads:
    """A private scratch folder, made when the first file comes."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._tree: Path | None = None

    def save(self, upload: object) -> Path | None:
        """None unless a file was chosen. It keeps its name, whose suffix tells its format."""
        if not isinstance(upload, UploadFile) or not upload.filename:
            return None
        return _written(upload, self._new_folder() / _safe(upload.filename))

    def save_tree(self, uploads: Iterable[object]) -> Path | None:
        """One folder for all such files, in which each keeps the folders that its name has."""
        chosen = [each for each in uploads if isinstance(each, UploadFile) and each.filename]
        for upload in chosen:
            self._tree = self._tree or self._new_folder() / TREE
            parts = [part for part in str(upload.filename).split("/") if part]
            if not any(part.startswith(".") for part in parts):  # As `import` passes over them.
                _written(upload, self._tree.joinpath(*map(_safe, parts or [""])))
        return self._tree if chosen else None

    def _new_folder(self) -> Path:
        self._folder = self._folder or Path(tempfile.mkdtemp(prefix="tamis-"))
        return Path(tempfile.mkdtemp(dir=self._folder))

    def reworded(self, message: str) -> str:
        """The same message, naming each file as the visitor knows it."""
        scratch = re.escape(f"{self._folder}{os.sep}") + r"\w+."
        return re.sub(scratch, "", message) if self._folder else message

    @contextmanager
    def closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except TamisError as error:
            self.close()
            error.args = (self.reworded(str(error)),)
            raise

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


def _safe(name: str) -> str:
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name)[-80:].lstrip(".") or "upload"


def _written(upload: UploadFile, path: Path) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            shutil.copyfileobj(upload.file, file)
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or "its name cannot be used"
        raise UsageError(f"Cannot take {upload.filename}: {why}.") from error
    return path
