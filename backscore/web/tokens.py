"""Tokens: who may use the server, in which role, and the secrets by which they show it."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from backscore.core.database import Sql
from backscore.core.errors import UserError

Role = Literal["reader", "app", "labeller"]
SecretKind = Literal["bearer", "session", "link"]

SESSION_LIFE = timedelta(days=30)
_LIVES: dict[SecretKind, timedelta | None] = {"bearer": None, "session": SESSION_LIFE, "link": timedelta(days=1)}
_SECRET = re.compile(r"bs_([0-9a-f]{16})[0-9a-f]{48}")
_FIRST_LABELLER = "owner"


@dataclass(frozen=True)
class Caller:
    """The holder of a token, and the kind of secret by which it was recognised."""

    token_key: int
    name: str
    role: Role
    shown: SecretKind

    def may(self, role: Role) -> bool:
        """Everyone may read. An app sees no ticket text, and a labeller submits no cases."""
        return role in ("reader", self.role)


@dataclass(frozen=True)
class Token:
    name: str
    role: Role
    created_at: datetime


def create_token(sql: Sql, role: Role, name: str) -> str:
    """Returns the bearer token, of which only a hash is kept."""
    if not (0 < len(name) <= 64 and name.isprintable() and name == name.strip()):
        raise UserError("A token's name is 1 to 64 printable characters, such as helpdesk or a person's name.")
    key = sql.value("tokens.add", name=name, role=role)
    if key is None:
        raise UserError(f"There is a token named {name!r} already. Choose another name, or revoke that one first.")
    return _issue(sql, key, "bearer")


def list_tokens(sql: Sql) -> list[Token]:
    return [Token(*row) for row in sql.rows("tokens.list")]


def revoke_token(sql: Sql, name: str) -> None:
    """Its sessions and links end with it."""
    if not sql.first("tokens.revoke", name=name):
        raise _no_such_token(name)


def sign_in_link(sql: Sql, name: str, address: str) -> str:
    """A link that signs one browser in, once, within a day."""
    token = sql.first("tokens.find", name=name)
    if not token:
        raise _no_such_token(name)
    return f"{address.rstrip('/')}/sign-in?code={_issue(sql, token.key, 'link')}"


def first_sign_in_link(sql: Sql, address: str) -> str | None:
    """A link for whoever started the server, until some labeller has a way in."""
    if sql.value("tokens.has_had_a_labeller"):
        return None
    sql.run("tokens.add", name=_FIRST_LABELLER, role="labeller")
    is_labeller = sql.row("tokens.find", name=_FIRST_LABELLER).role == "labeller"
    return sign_in_link(sql, _FIRST_LABELLER, address) if is_labeller else None


def recognise(sql: Sql, shown: Sequence[str]) -> list[Caller | None]:
    """Whom each of these secrets speaks for, if anyone."""
    stored = {row.id: row for row in sql.rows("tokens.credentials", ids=list({_id_of(secret) for secret in shown}))}

    def holder(secret: str) -> Caller | None:
        row = stored.get(_id_of(secret))
        if row and hmac.compare_digest(row.sha256, _hash(secret)):
            return Caller(row.key, row.name, row.role, row.kind)
        return None

    return [holder(secret) for secret in shown]


def start_session(sql: Sql, secret: str) -> tuple[Caller, str] | None:
    """Trades a bearer token, or a link's code, for a browser's session. The link is used up."""
    [caller] = recognise(sql, [secret])
    if not caller or caller.shown == "session" or (caller.shown == "link" and not discard(sql, secret)):
        return None
    return caller, _issue(sql, caller.token_key, "session")


def discard(sql: Sql, secret: str) -> bool:
    return bool(sql.run("tokens.drop_credential", id=_id_of(secret)))


def _issue(sql: Sql, token_key: int, kind: SecretKind) -> str:
    secret = f"bs_{secrets.token_hex(32)}"
    sql.run(
        "tokens.add_credential", id=_id_of(secret), sha256=_hash(secret), token=token_key, kind=kind, life=_LIVES[kind]
    )
    return secret


def _id_of(secret: str) -> str:
    """The part by which a secret is looked up, so that the time of the look-up says nothing about the rest."""
    match = _SECRET.fullmatch(secret)
    return match[1] if match else ""


def _hash(secret: str) -> bytes:
    # The secrets are random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).digest()


def _no_such_token(name: str) -> UserError:
    return UserError(f"There is no token named {name!r}. `backscore tokens list` shows their names.")
