"""A file's bytes as text that Postgres accepts."""

import codecs
import io
import re
from collections.abc import Generator
from pathlib import Path

import chardet

from backscore.files.cells import REPLACEMENT, refusal

# Left free to pick any encoding, a detector takes a Windows-1252 file with few accents for some other 8-bit one.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_BLOCK = 1 << 16
_SAMPLE_BYTES = 1 << 16
_PIECE = 256
# A noncharacter, which no real text holds. It marks a bad byte until the line that holds it is known.
_UNDECODABLE = "\ufdd0"
_UTF8_SEQUENCE = re.compile(rb"[\xc2\xc3\xd0\xd1][\x80-\xbf]|[\xe2-\xe9\xed\xf0][\x80-\xbf]{2}")


def _mark_undecodable(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    try:
        return REPLACEMENT, codecs.lookup_error("surrogatepass")(error)[1]
    except UnicodeDecodeError:
        return _UNDECODABLE, error.end


codecs.register_error("backscore", _mark_undecodable)


def _telling_bytes(path: Path) -> bytes:
    """The file's start and its first pieces that are not ASCII, which may lie a million rows down."""
    with path.open("rb") as file:
        sample = bytearray(file.read(16 * _PIECE))
        while len(sample) < _SAMPLE_BYTES and (block := file.read(_BLOCK)):
            if not block.isascii():
                pieces = (block[start : start + _PIECE] for start in range(0, len(block), _PIECE))
                sample += b"".join(piece for piece in pieces if not piece.isascii())
    return bytes(sample)


def line_count(text: str) -> int:
    """The number of line ends, of any kind."""
    return text.count("\n") + text.count("\r") - text.count("\r\n")


class TextFile:
    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        self.fraction_read = 0.0
        self._path = path
        sample = _telling_bytes(path)
        detected = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
        # One bad byte makes UTF-8 look like Windows-1252. Refusing that byte beats garbling every other accent.
        damaged_utf8 = detected == "cp1252" and _UTF8_SEQUENCE.search(sample)
        self._encoding = "utf-8" if detected is None or damaged_utf8 else detected

    def blocks(self) -> Generator[str]:
        """A fresh pass over the text. Line ends are kept as they are, and never split between blocks."""
        size = self._path.stat().st_size
        with self._path.open("rb") as raw, io.TextIOWrapper(raw, self._encoding, "backscore", newline="") as file:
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
                        f"has bytes that are not {self._encoding} text: the file mixes encodings, is cut off, "
                        "or is not text. Export it again as UTF-8.",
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
