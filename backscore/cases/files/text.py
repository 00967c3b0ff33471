"""A file's bytes as text that Postgres accepts."""

import io
import re
from collections.abc import Generator
from functools import partial
from itertools import filterfalse
from pathlib import Path

import chardet

from backscore.cases.files.cells import REPLACEMENT, refusal, storable
from backscore.core.errors import UserError

_BLOCK = 1 << 16
_ACCENTED_WORD = re.compile(r"\w{0,15}[^\0-\x7f\s\ufeff](?:\w|[^\0-\x7f\s]){0,15}")


def detect_encoding(content: bytes) -> str:
    found = chardet.detect(content, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    return found["encoding"] or "utf-8"


def _sample(path: Path) -> bytes:
    """The first stretch of the file that is not plain ASCII, which would fit any encoding."""
    with path.open("rb") as file:
        start = file.read(_BLOCK)
        file.seek(0)
        return next(filterfalse(bytes.isascii, iter(partial(file.read, _BLOCK), b"")), start)


class TextFile:
    """A text file, with its encoding and one word that shows whether that is the right one."""

    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self.name = name
        self.fraction_read = 0.0
        self._path = path
        sample = _sample(path)
        self.encoding = encoding or detect_encoding(sample)
        try:
            with path.open(encoding=self.encoding, errors="replace") as file:
                file.read(1)
        except LookupError:
            raise UserError(f"There is no encoding {encoding!r}. Use a name such as utf-8 or cp1250.") from None
        except UnicodeError:
            raise UserError(f"{name} does not begin as {self.encoding} text does. Leave out --encoding.") from None
        found = _ACCENTED_WORD.search(sample.decode(self.encoding, "ignore"))
        self.accented_word = found[0] if found else None

    def blocks(self) -> Generator[str]:
        """A fresh pass over the text. Line ends are kept as they are, and never split between blocks."""
        size = self._path.stat().st_size
        with self._path.open("rb") as raw, io.TextIOWrapper(raw, self.encoding, "surrogatepass", newline="") as file:
            try:
                while block := file.read(_BLOCK):
                    block += file.readline(_BLOCK)
                    if block.endswith("\r"):
                        block += file.readline(_BLOCK)
                    self.fraction_read = raw.tell() / size
                    # Exports that were joined end to end have a byte-order mark before each header.
                    if block := storable(block).removeprefix("\ufeff").replace("\n\ufeff", "\n"):
                        yield block
            except UnicodeDecodeError:
                raise self._undecodable() from None

    def _undecodable(self) -> UserError:
        with self._path.open(encoding=self.encoding, errors="replace") as file:
            number, line = next((each for each in enumerate(file, 1) if REPLACEMENT in each[1]), (1, ""))
        problem = (
            f"has bytes that are not {self.encoding} text: the file mixes encodings, is cut off, or is in another "
            "one. Export it again as UTF-8, or name its encoding with --encoding."
        )
        return refusal(self.name, number, None, line[max(0, line.find(REPLACEMENT) - 30) :].rstrip(), problem)
