"""A file's bytes as text that Postgres accepts."""

import codecs
import io
import re
from collections.abc import Generator
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path

import chardet

from backscore.cases.files.cells import REPLACEMENT, refusal
from backscore.core.errors import UserError

# What spreadsheets save. Each further candidate is one more that a file with few accents can be mistaken for.
CODE_PAGES = (*(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949, 950)), "gb18030", "mac-roman")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", *CODE_PAGES)
_HEAD_START = 0.05  # for the most common code page, or a lone £20 would be read as Ł20
_BLOCK = 1 << 16
# Decoding never gives a surrogate, so one can mark a bad byte until the line that holds it is known.
_UNDECODABLE = "\udc80"


def _mark_undecodable(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    try:
        return REPLACEMENT, codecs.lookup_error("surrogatepass")(error)[1]
    except UnicodeDecodeError:
        return _UNDECODABLE, error.end


codecs.register_error("backscore", _mark_undecodable)


def _detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(24)
        file.seek(0)
        # Among plain English rows, every code page looks like Windows-1252.
        lines = list(islice(filterfalse(bytes.isascii, iter(partial(file.readline, 4096), b"")), 200))
    if 0 in start[:8]:
        sample = start  # a header tells UTF-16 apart, while a lone surrogate further down would rule it out
    elif not lines or any(_UNDECODABLE not in line.decode("utf-8", "backscore") for line in lines):
        return "utf-8"  # with one bad byte it would pass for a code page, and every accent would be garbled
    else:
        sample = re.sub(rb"[\x00-\x1f]", b" ", b"".join(lines))  # control characters would pass for binary data
    found = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False)
    best = max(found, key=lambda each: each["confidence"] + _HEAD_START * (each["encoding"] == "cp1252"))
    return best["encoding"] or "utf-8"


def line_count(text: str) -> int:
    """The number of line ends, of any kind."""
    return text.count("\n") + text.count("\r") - text.count("\r\n")


class TextFile:
    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self.name = name
        self.fraction_read = 0.0
        self.encoding = encoding or _detect_encoding(path)
        self._path = path
        try:
            with path.open(encoding=self.encoding, errors="replace") as file:
                file.read(1)
        except LookupError:
            raise UserError(f"There is no encoding {encoding!r}. Use a name such as utf-8 or cp1250.") from None
        except UnicodeError:
            raise UserError(f"{name} does not begin as {self.encoding} text does. Leave out --encoding.") from None

    def blocks(self) -> Generator[str]:
        """A fresh pass over the text. Line ends are kept as they are, and never split between blocks."""
        size = self._path.stat().st_size
        with self._path.open("rb") as raw, io.TextIOWrapper(raw, self.encoding, "backscore", newline="") as file:
            start = 0
            while block := file.read(_BLOCK):
                block += file.readline(_BLOCK)
                if block.endswith("\r"):
                    block += file.readline(_BLOCK)
                if (bad := block.find(_UNDECODABLE)) >= 0:
                    raise refusal(
                        self.name,
                        self.line_at(start) + line_count(block[:bad]),
                        None,
                        block[max(0, bad - 30) : bad].rpartition("\n")[2] + REPLACEMENT,
                        f"has bytes that are not {self.encoding} text: the file mixes encodings, is cut off, or is in "
                        "another one. Export it again as UTF-8, or name its encoding with --encoding.",
                    )
                self.fraction_read = raw.tell() / size
                # Exports that were joined end to end have a byte-order mark before each header.
                block = block.replace("\0", "").removeprefix("\ufeff").replace("\n\ufeff", "\n")
                start += len(block)
                if block:
                    yield block

    def line_at(self, offset: int) -> int:
        """The line that holds this character. It reads the file again, so it is for messages only."""
        line = 1
        blocks = self.blocks()
        while offset > 0 and (block := next(blocks, "")):
            line += line_count(block[:offset])
            offset -= len(block)
        return line
