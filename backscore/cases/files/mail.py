"""Mailboxes: an mbox file, one `.eml` file, or a folder of them. Each message is a row."""

import email
import hashlib
import mailbox
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import EmailMessage, Message
from email.policy import EmailPolicy
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import cast

from backscore.cases.files.cells import MAX_CELL_CHARS, storable
from backscore.cases.files.grid import NumberedRow
from backscore.cases.files.times import YEARS
from backscore.core.errors import UserError

_MESSAGE_ID = re.compile(r"<([^<>\s]{1,400})>")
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


def _body(message: Message) -> str:
    """The first plain part that has any text, or else the HTML. Attachments are left out."""
    parts = [part for part in message.walk() if part.get_content_disposition() != "attachment"]
    for kind in ("text/plain", "text/html"):
        for part in (part for part in parts if part.get_content_type() == kind):
            content = cast(bytes, part.get_payload(decode=True))
            try:
                text = content.decode(part.get_content_charset("utf-8").replace("us-ascii", "utf-8"), "replace")
            except (LookupError, ValueError):
                text = content.decode(errors="replace")
            if text.strip():
                return text.replace("\r\n", "\n").strip()
    return ""


def _row(content: bytes, folder: str) -> list[str]:
    message = email.message_from_bytes(content, EmailMessage, policy=_RawHeaders())
    said = [_time(message), _header(message, "Subject"), _body(message), _header(message, "From")]
    said = [storable(cell)[:MAX_CELL_CHARS] for cell in said]
    found = _MESSAGE_ID.search(message.get("Message-ID", ""))
    id = storable(found[1]) if found else hashlib.sha256("\0".join(said).encode()).hexdigest()[:16]
    first = _MESSAGE_ID.search(message.get("References", "") + message.get("In-Reply-To", ""))
    filed = [_header(message, "To"), folder or _header(message, "X-Gmail-Labels")]
    return [id, storable(first[1]) if first else id, *said, *map(storable, filed)]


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
            for number, (content, folder) in enumerate(self._messages(), 1):
                cells = _row(content, folder)
                yield number, [cells[position] for position in positions]
        except OSError as error:
            raise UserError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.") from error
        except RecursionError as error:
            raise UserError(f"{self._name} has a message whose parts are nested too deeply. Remove it.") from error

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
