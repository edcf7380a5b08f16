"""Files that a visitor sends. A visitor never names a path on the server."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.datastructures import UploadFile

from tamis.errors import TamisError


class Uploads:
    """A private scratch folder, made when the first file comes."""

    def __init__(self) -> None:
        self._folder: Path | None = None

    def save(self, upload: object) -> Path | None:
        """None unless a file was chosen. It keeps its name, whose suffix tells its format."""
        if not isinstance(upload, UploadFile) or not upload.filename:
            return None
        self._folder = self._folder or Path(tempfile.mkdtemp(prefix="tamis-"))
        name = re.sub(r"[^\w .()-]", "_", upload.filename)[-60:].lstrip(".") or "upload"
        path = Path(tempfile.mkdtemp(dir=self._folder)) / name
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        return path

    def reworded(self, error: TamisError) -> TamisError:
        """The same failure, naming each file as the visitor knows it."""
        scratch = re.escape(f"{self._folder}{os.sep}") + r"\w+."
        return type(error)(re.sub(scratch, "", str(error))) if self._folder else error

    @contextmanager
    def closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except TamisError as error:
            self.close()
            raise self.reworded(error) from error

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
