"""Which of a file's columns are what."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

from backscore.cases.files.records import NO_COLUMN, Layout, Record, detect_layout, read_records
from backscore.cases.files.table import Table, open_table
from backscore.cases.files.times import DateOrder
from backscore.core.contracts import pick_question
from backscore.core.errors import UserError
from backscore.core.settings import Settings
from backscore.core.spellings import spellings_of

# The text column of `labels sample`. It is named like no field, or importing the sheet would overwrite tickets with
# what a spreadsheet made of them.
SAMPLE_TEXT = "ticket, as the model reads it"


@dataclass(frozen=True)
class FileOptions:
    path: Path
    id: str | None = None
    time: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)  # the column of each question
    label_time: str | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    corrections: bool = False


@dataclass(frozen=True)
class Export:
    """An open file, with the column of each field, attribute and question. Without fields it only brings labels."""

    table: Table
    layout: Layout
    fields: dict[str, str]
    attributes: dict[str, str]
    labels: dict[str, str]
    spellings: dict[str, str]  # for each question in `labels`
    zone: ZoneInfo
    date_order: DateOrder | None

    def records(self, columns: list[str]) -> Iterator[Record]:
        return read_records(self.table, self.layout, columns, self.zone, self.date_order)

    def describe(self) -> str:
        used = {"id": self.layout.id, "time": self.layout.time, **self.fields, **self.attributes}
        used |= {f"{question} label": column for question, column in self.labels.items()}
        used["label time"] = self.layout.label_time
        told = "Columns: " + ", ".join(f"{role} from {column!r}" for role, column in used.items() if column) + "."
        if (text := self.table.text) and text.accented_word:
            told += f" The text is read as {text.encoding}, as in {text.accented_word!r}; --encoding names another."
        return told


@contextmanager
def open_source_file(options: FileOptions, settings: Settings) -> Iterator[Export]:
    named = [options.id, options.time, *options.labels.values(), *settings.fields, *settings.questions]
    with open_table(options.path, [name for name in named if name], options.encoding) as table:
        labels = _label_columns(table, options, settings)
        fields, attributes = {}, {}
        if not labels or any(map(table.find, settings.fields)):
            fields = {name: table.require(name, "`fields` in the settings") for name in settings.fields}
            attributes = {
                name: table.require(name, "`attributes` in the settings") for name in settings.cases.attributes
            }
        label_time = options.label_time if labels else options.label_time or NO_COLUMN
        layout = detect_layout(table, options.id, options.time if fields else NO_COLUMN, label_time)
        by_hand = table.find(SAMPLE_TEXT) is not None
        spellings = {name: spellings_of(settings.questions[name], by_hand=by_hand) for name in labels}
        yield Export(
            table, layout, fields, attributes, labels, spellings, ZoneInfo(settings.cases.timezone), options.date_order
        )


def _label_columns(table: Table, options: FileOptions, settings: Settings) -> dict[str, str]:
    """Those named by --label, and any that bears a question's name."""
    labels = {name: column for name in settings.questions if (column := table.find(name))}
    for question, column in options.labels.items():
        labels[pick_question(question, list(settings.questions))] = table.require(column, f"--label {question}")
    for question, column in labels.items():
        if column in map(table.find, settings.questions[question].fields):
            raise UserError(
                f"{column!r} is both a field and the label of {question}, so the model would be handed the answer. "
                "Take it out of `fields`; if it is no label, give the question another name."
            )
        if column in map(table.find, settings.cases.attributes):
            raise UserError(
                f"{column!r} is both an attribute and the label of {question}, so dashboards would show locked labels. "
                "Take it out of `attributes`; if it is no label, give the question another name."
            )
    return labels
