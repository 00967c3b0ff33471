"""The section [source]."""

from typing import Annotated

from pydantic import Field

from backscore.core.settings.values import Section, Text


class SourceSettings(Section):
    table: Text
    id: Text = "id"
    time: Text | None = None
    changed: Text | None = None
    labels: dict[str, Text] = {}
    deleted_when: Text | None = None
    erase_limit: Annotated[int, Field(ge=0, le=10**9, strict=True)] | None = None  # cases a day, without asking
