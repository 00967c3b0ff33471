"""The section [source]."""

from backscore.core.settings.values import Section, Text


class SourceSettings(Section):
    table: Text
    id: Text = "id"
    time: Text | None = None
    changed: Text | None = None
    labels: dict[str, Text] = {}
    deleted_when: Text | None = None
