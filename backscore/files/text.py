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
# Decoding never gives a surrogate, so one can mark a bad byte until the line that holds it is known.
_UNDECODABLE = "\udc80"
_NOT_WESTERN = re.compile(
    rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80|\xf0\x9f|\xed[\xa0-\xbf][\x80-\xbf]"  # UTF-8 accents, quotes, emoji, surrogates
    rb"|(?:[\x82\x83\xd0\xd1\xe3-\xec][\x80-\xbf]{1,2}){3}"  # Cyrillic or CJK, at several bytes a letter
    rb"|([\xc0-\xff])(?!\1)[\xc0-\xff](?!\1)[\xc0-\xff]{3}"  # a word with no Latin letter, in another code page
)


def _mark_undecodable(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    try:
        return REPLACEMENT, codecs.lookup_error("surrogatepass")(error)[1]
    except UnicodeDecodeError:
        return _UNDECODABLE, error.end


codecs.register_error("backscore", _mark_undecodable)


def _telling_bytes(path: Path) -> bytes:
    """What the detector is shown: the file's start, and the first pieces that are not ASCII, however far down."""
    with path.open("rb") as file:
        sample = bytearray(file.read(16 * _PIECE))
        if 0 in sample[:8]:
            # A header tells UTF-16 apart, while a lone surrogate further down would rule it out.
            return bytes(sample[:24])
        while len(sample) < _SAMPLE_BYTES and (block := file.read(_BLOCK)):
            if not block.isascii():
                pieces = (block[start : start + _PIECE] for start in range(0, len(block), _PIECE))
                sample += b"".join(piece for piece in pieces if not piece.isascii())
    # A control character in a ticket would pass for UTF-16 or for binary data.
    return re.sub(rb"[\x00-\x1f]", b" ", sample)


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
        # Nearly any bytes pass for Windows-1252, even UTF-8 with one bad byte. Refusing them beats garbling the text.
        is_doubtful = detected == "cp1252" and _NOT_WESTERN.search(sample)
        self._encoding = "utf-8" if detected is None or is_doubtful else detected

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
                        "or is in an old code page. Export it again as UTF-8.",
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
