"""Mailboxes: an mbox file, one `.eml` file, or a folder of them. Each message is a row."""

import email
import hashlib
import mailbox
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import EmailMessage, Message
from email.parser import BytesHeaderParser
from email.policy import EmailPolicy
from email.utils import parsedate_to_datetime
from functools import cached_property
from pathlib import Path
from typing import cast

import webencodings

from backscore.cases.files.cells import MAX_CELL_CHARS, storable
from backscore.cases.files.grid import NumberedRow
from backscore.cases.files.text import detect_encoding
from backscore.cases.files.threads import Envelope, threads_of
from backscore.cases.files.times import YEARS
from backscore.core.errors import UserError

_MESSAGE_ID = re.compile(r"<([^<>\s]{1,400})>")
_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+")
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)


class _RawHeaders(EmailPolicy):
    """Leaves headers as text. Parsing each into an object is slow, and fails on some that real mail has."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return " ".join(value.encode(errors="surrogateescape").decode(errors="replace").split())


def _header(message: Message, name: str) -> str:
    text = message.get(name, "")
    with suppress(LookupError, MessageError, ValueError):
        return str(make_header(decode_header(text))) if "=?" in text else text
    return text


def _time(message: Message) -> str:
    """When it was sent, or else received. A sender's clock can be anything, and that should stop no import."""
    for text in (message.get("Date", ""), message.get("Received", "").rpartition(";")[2]):
        with suppress(ValueError, OverflowError):
            if (time := parsedate_to_datetime(text)).year in YEARS:
                return time.isoformat() + "Z" * text.endswith("-0000")
    return ""


def _body(part: Message) -> str:
    """All inline text, and of alternatives the first that has any, plain before HTML. Attachments are left out."""
    if part.get_content_disposition() == "attachment":
        return ""
    if not part.is_multipart():
        return _decoded(part) if part.get_content_type() in ("text/plain", "text/html") else ""
    inner = cast(list[Message], part.get_payload())
    if part.get_content_subtype() == "alternative":
        return next(
            filter(None, map(_body, sorted(inner, key=lambda each: each.get_content_type() != "text/plain"))), ""
        )
    return "\n\n".join(filter(None, map(_body, inner)))


def _decoded(part: Message) -> str:
    """Mail often names a smaller character set than it uses, or none, so the name is read as a browser would."""
    content = cast(bytes, part.get_payload(decode=True))
    encoding = webencodings.lookup(part.get_content_charset("utf-8").replace("us-ascii", "utf-8"))
    try:
        text = content.decode(encoding.codec_info.name if encoding else "utf-8")
    except UnicodeDecodeError:
        text = content.decode(detect_encoding(content), "replace")
    return text.replace("\r\n", "\n").strip()


def _row(content: bytes, folder: str, threads: Mapping[str, str]) -> list[str]:
    message = email.message_from_bytes(content, EmailMessage, policy=_RawHeaders())
    said = [_time(message), _header(message, "Subject"), _body(message), _header(message, "From")]
    said = [storable(cell)[:MAX_CELL_CHARS] for cell in said]
    envelope = _envelope(message)
    id = envelope.id or hashlib.sha256("\0".join(said).encode()).hexdigest()[:16]
    filed = [_header(message, "To"), folder or _header(message, "X-Gmail-Labels")]
    return [id, threads.get(id) or envelope.earlier or id, *said, *map(storable, filed)]


def _envelope(message: Message) -> Envelope:
    id, earlier = (
        storable(found[1]) if (found := _MESSAGE_ID.search(text)) else ""
        for text in (message.get("Message-ID", ""), message.get("References", "") + message.get("In-Reply-To", ""))
    )
    sender, recipient = ("".join(_ADDRESS.findall(message.get(name, "")[:400])[:1]).lower() for name in ("From", "To"))
    return Envelope(id, earlier, sender, recipient)


class MailGrid:
    def __init__(self, path: Path, name: str) -> None:
        self.header = ["id", "thread_id", "created_at", "subject", "body", "from", "to", "folder"]
        self.fraction_read = 0.0
        self._path, self._name = path, name
        self._files = [path]
        if path.is_dir():
            self._files = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() == ".eml")
        if not self._files:
            raise UserError(f"Cannot read {name}: it is a folder with no .eml files in it. Name a file.")

    def rows(self, positions: Sequence[int]) -> Generator[NumberedRow]:
        try:
            threads = self._threads
            for number, (content, folder) in enumerate(self._messages(), 1):
                cells = _row(content, folder, threads)
                yield number, [cells[position] for position in positions]
        except OSError as error:
            raise UserError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.") from error
        except RecursionError as error:
            raise UserError(f"{self._name} has a message whose parts are nested too deeply. Remove it.") from error

    @cached_property
    def _threads(self) -> dict[str, str]:
        headers = BytesHeaderParser(policy=_RawHeaders())
        return threads_of([_envelope(headers.parsebytes(content)) for content, _ in self._messages()])

    def _messages(self) -> Iterator[tuple[bytes, str]]:
        """Each message, and the subfolder that it is filed in."""
        for done, path in enumerate(self._files):
            folder = "/".join(path.relative_to(self._path).parent.parts)
            with path.open("rb") as file:
                is_mbox = file.read(5) == b"From "
            self.fraction_read = done / len(self._files)
            if not is_mbox:
                yield path.read_bytes(), folder
                continue
            with closing(mailbox.mbox(path, create=False)) as box:
                for key in box.iterkeys():
                    self.fraction_read += 1 / len(box) / len(self._files)
                    yield _QUOTED_FROM.sub(rb"\1", box.get_bytes(key)), folder
