"""The section [notify]."""

from backscore.core.settings.values import Section, Text


class NotifySettings(Section):
    url: Text
    backlog: bool = False
