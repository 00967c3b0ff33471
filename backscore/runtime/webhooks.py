"""Delivering events to the URL of [notify], at least once, signed as Standard Webhooks specifies."""

import asyncio
import base64
import hmac
import logging
import os
import ssl
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

import httpx
import orjson

import backscore
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.runtime.events import Event

log = logging.getLogger(__name__)

SECRET_VARIABLE = "BACKSCORE_WEBHOOK_SECRET"
ANSWER_SECONDS = 10
# A sender that is killed keeps others away for this long.
_TURN = timedelta(seconds=ANSWER_SECONDS + 3)
_LEAST_KEY_BYTES = 16
_MOST_REPLY_BYTES = 65536


@dataclass(frozen=True)
class _Failure:
    problem: str
    refused: bool = False  # the receiver answered, so the fault may lie with this one event


def notify(database: Database, stopping: Callable[[], bool]) -> None:
    """Trims the feed, then sends what is waiting, oldest first, until the receiver fails."""
    sender = uuid.uuid4()
    with database.connect() as sql:
        sql.run("webhooks.trim")
        asyncio.run(_send_waiting(sql, sender, stopping))
        sql.run("webhooks.end_turn", sender=sender)


async def _send_waiting(sql: Sql, sender: uuid.UUID, stopping: Callable[[], bool]) -> None:
    # Asynchronous only for a limit on the whole request: httpx's own are for each read.
    async with httpx.AsyncClient(trust_env=False, timeout=None, verify=ssl.create_default_context()) as client:
        while not stopping():
            turn = sql.first("webhooks.take_turn", sender=sender, turn=_TURN)
            if not (turn and turn.url and turn.event_id):
                return
            row = sql.first("webhooks.event", id=turn.event_id)
            if row and row.early:
                await asyncio.sleep(0.05)
                continue
            message_id = f"msg_{turn.installation.hex[:12]}_{turn.event_id}"
            if row and (failure := await _post(client, turn.url, message_id, Event.of(row))):
                log.warning("Webhook: %s", failure.problem)
                sql.run(
                    "webhooks.record_failure",
                    sender=sender,
                    id=turn.event_id,
                    problem=failure.problem,
                    refused=failure.refused,
                )
                return
            sql.run("webhooks.record_delivery", id=turn.event_id)


async def _post(client: httpx.AsyncClient, url: str, message_id: str, event: Event) -> _Failure | None:
    """A failure's words leave out the URL, which can hold a secret, since readers see them in `health`."""
    body = orjson.dumps({"type": event.kind, "timestamp": event.at, "data": event})
    try:
        headers = signed_headers(signing_keys(), message_id, int(time.time()), body)
        async with asyncio.timeout(ANSWER_SECONDS), client.stream("POST", url, content=body, headers=headers) as reply:
            async for _ in reply.aiter_raw():  # a connection is used again only if its reply was read
                if reply.num_bytes_downloaded > _MOST_REPLY_BYTES:
                    break
    except UserError as error:
        return _Failure(str(error))
    except TimeoutError:
        return _Failure(f"The receiver did not answer within {ANSWER_SECONDS} seconds.")
    except httpx.HTTPError as error:
        cause = "its certificate is not trusted" if "CERTIFICATE" in str(error) else type(error).__name__
        return _Failure(f"Cannot reach the receiver ({cause}). Start it, or correct `url` under [notify].")
    if reply.is_success:
        return None
    advice = "Redirects are not followed: correct `url` under [notify]." if reply.is_redirect else "See its log."
    return _Failure(f"The receiver answered {reply.status_code}. {advice}", refused=True)


def signing_keys() -> list[bytes]:
    """The keys in the environment. There are two, with a space between them, while one is being replaced."""
    try:
        secrets = os.environ.get(SECRET_VARIABLE, "").split()
        keys = [base64.b64decode(secret.removeprefix("whsec_"), validate=True) for secret in secrets]
    except ValueError:
        keys = []
    if not keys or min(map(len, keys)) < _LEAST_KEY_BYTES:
        raise UserError(
            f"The scheduler's {SECRET_VARIABLE} is missing, or is not {_LEAST_KEY_BYTES} bytes or more in base64. "
            'Set it to the output of: echo "whsec_$(openssl rand -base64 32)".'
        )
    return keys


def signed_headers(keys: list[bytes], message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    signed = f"{message_id}.{timestamp}.".encode() + body
    signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in keys)
    return {
        "content-type": "application/json",
        "user-agent": f"backscore/{backscore.__version__}",
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
    }
