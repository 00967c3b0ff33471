"""The settings, as `backscore.toml` gives them and as the database keeps them."""

import re
from datetime import date, datetime, time, timedelta
from ipaddress import IPv4Address
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    model_validator,
)

from backscore.core.database import Sql
from backscore.core.names import name_key

_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def _duration(value: object) -> timedelta:
    match = _DURATION.fullmatch(value) if isinstance(value, str) else None
    if not match or not 0 < (seconds := float(match[1]) * _SECONDS[match[2]]) < 1e9:
        raise ValueError('write a length of time such as "30s", "15m", "2h" or "14d"')
    return timedelta(seconds=seconds)


def _moment(value: object) -> datetime:
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    elif isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    raise ValueError("write a date or time such as 2026-06-01 or 2026-06-01T00:00:00Z")


def _cutoff(value: object) -> datetime | timedelta:
    try:
        return _duration(value) if isinstance(value, str) and _DURATION.fullmatch(value) else _moment(value)
    except ValueError as error:
        raise ValueError(f'{error}, or an age such as "14d"') from None


def _spell(value: datetime | timedelta) -> str:
    return f"{value.total_seconds():f}s" if isinstance(value, timedelta) else value.isoformat()


def _server(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.port == 0:
        raise ValueError('write a URL such as "http://127.0.0.1:8000"')
    if not url.isprintable() or " " in url:
        raise ValueError("a URL cannot hold spaces")
    parts.hostname.encode("idna")  # its error is a ValueError that says what is wrong
    if parts.hostname.replace(".", "").isdigit():
        IPv4Address(parts.hostname)
    if parts.username or parts.password:
        raise ValueError("a server's URL is stored and shown, so it cannot hold a password; set ARDANA_API_KEY")
    return parts.geturl().rstrip("/").removesuffix("/v1/systemone").removesuffix("/v1")


def _distinct(values: list[str]) -> list[str]:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"{repeated[0]!r} is listed twice")
    return values


def _distinct_servers(urls: list[str]) -> list[str]:
    # Two names for one server would double its concurrency.
    _distinct([url.lower().replace("//localhost", "//127.0.0.1") for url in urls])
    return urls


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError('write a time zone such as "Europe/Berlin"') from None
    return name


def _options(value: object) -> object:
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(_distinct(value), "")
    return value


Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*[^\x00\s][^\x00]*$")]
Names = Annotated[list[Text], AfterValidator(_distinct)]
Count = Annotated[int, Field(ge=1, le=10**9, strict=True)]
Duration = Annotated[timedelta, PlainValidator(_duration), PlainSerializer(_spell)]
Moment = Annotated[datetime, PlainValidator(_moment), PlainSerializer(_spell)]
Cutoff = Annotated[datetime | timedelta, PlainValidator(_cutoff), PlainSerializer(_spell)]
Spelling = Annotated[str | bool | int, AfterValidator(str)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Provenance(Section):
    gguf_repo: Text | None = None
    gguf_revision: Text | None = None
    gguf_file: Text | None = None
    ardana_source_sha: Text | None = None


class ArdanaSettings(Section):
    servers: Annotated[
        list[Annotated[str, AfterValidator(_server)]], Field(min_length=1), AfterValidator(_distinct_servers)
    ] = ["http://127.0.0.1:8000"]
    model: Text = "decider:2b-q4_k_m"
    concurrency: Annotated[Count, Field(le=64)] = 2
    timeout: Duration = timedelta(minutes=2)
    provenance: Provenance = Provenance()


class CaseSettings(Section):
    attributes: Names = []
    since: Moment | None = None
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"

    def zoned(self, moment: datetime) -> datetime:
        return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(self.timezone))


class SourceSettings(Section):
    table: Text
    id: Text = "id"
    time: Text | None = None
    changed: Text | None = None
    labels: dict[str, Text] = {}
    deleted_when: Text | None = None


class RefitSettings(Section):
    every: Duration = timedelta(minutes=15)
    min_new_labels: Count = 100
    cutoff: Cutoff | None = None
    method: Literal["auto", "isotonic", "beta"] = "auto"


class QuestionSettings(Section):
    type: Literal["noul", "choice"] = "noul"
    instructions: Text
    options: Annotated[dict[Text, str], BeforeValidator(_options)] = {}
    criteria: dict[Literal["true", "false"], Text] = {}
    label_rule: Text = "unstated"
    fields: Annotated[Names, Field(min_length=1)]
    max_chars: Count | None = None
    labels: dict[str, list[Spelling]] = {}
    known_at_intake: Names = []
    refit: RefitSettings = RefitSettings()

    @property
    def truths(self) -> list[str]:
        """The values that a label can have."""
        return list(self.options) or ["yes", "no"]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.type == "choice" and not 2 <= len(self.options) <= 255:
            raise ValueError(
                'a choice question needs 2 to 255 options, such as options = { billing = "Payments", ... }'
            )
        if self.type == "noul" and self.options:
            raise ValueError('options belong to a question with type = "choice"')
        if self.type == "choice" and self.criteria:
            raise ValueError("a choice question describes its options under options, not criteria")
        if unknown := set(self.labels) - set(self.truths):
            raise ValueError(f"labels names {min(unknown)!r}, which is none of {', '.join(self.truths)}")
        if unknown := set(self.known_at_intake) - set(self.fields):
            raise ValueError(f"known_at_intake names {min(unknown)!r}, which is not in fields")
        meanings: dict[str, str] = {}
        for truth, spellings in self.labels.items():
            for spelling in spellings:
                if meanings.setdefault(str(spelling).strip().lower(), truth) != truth:
                    raise ValueError(f"labels gives {spelling!r} two meanings")
        return self


class Settings(Section):
    ardana: ArdanaSettings = ArdanaSettings()
    cases: CaseSettings = CaseSettings()
    source: SourceSettings | None = None
    questions: Annotated[
        dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$")], QuestionSettings],
        Field(min_length=1),
    ]

    @property
    def fields(self) -> list[str]:
        """Every field that some question names."""
        return list(dict.fromkeys(field for question in self.questions.values() for field in question.fields))

    @model_validator(mode="after")
    def _source_labels_fit(self) -> Self:
        for name, column in self.source.labels.items() if self.source else ():
            if name not in self.questions:
                raise ValueError(f"source.labels names {name!r}, which is not a question")
            if name_key(column) in map(name_key, self.questions[name].fields):
                raise ValueError(f"{column!r} is both a field and the label of {name}; take it out of fields")
            if name_key(column) in map(name_key, self.cases.attributes):
                raise ValueError(
                    f"{column!r} is the label of {name}, which dashboards may not see; take it out of attributes"
                )
        return self


def stored_settings(sql: Sql) -> Settings:
    return Settings.model_validate_json(sql.value("select settings::text from backscore.installation"))
