"""Turning standard input, a pipe or a gzipped file into a plain file, which can be read more than once."""

import gzip
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

from backscore.core.errors import UserError

STANDARD_INPUT = Path("-")


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2000)


@contextmanager
def plain_file(path: Path, name: str) -> Iterator[Path]:
    with ExitStack() as cleanup:

        def spool(stream: BinaryIO | BufferedIOBase) -> Path:
            copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="backscore-"))) / "export"
            with copy.open("wb") as file:
                shutil.copyfileobj(stream, file)
            return copy

        try:
            if path == STANDARD_INPUT:
                path = spool(sys.stdin.buffer)
            elif not path.is_file():
                path = spool(cleanup.enter_context(path.open("rb")))
            if first_bytes(path).startswith(b"\x1f\x8b"):
                path = spool(cleanup.enter_context(gzip.open(path)))
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise UserError(f"{name} is a cut-off or damaged gzip file ({error}). Download it again.") from error
        except OSError as error:
            raise UserError(
                f"Cannot read {name}: {error.strerror}. Check the path, its permissions and the space in TMPDIR."
            ) from error
        yield path
