"""Which of a file's columns are what, by the command's flags, the settings and the usual names."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from backscore.cases.files.cells import listed
from backscore.cases.files.layout import (
    NO_COLUMN,
    Layout,
    comment_time_column,
    detect_layout,
    first_present,
    usual_id_column,
    usual_time_column,
)
from backscore.cases.files.marks import Marker, comment_markers, deletion_markers, mark_of
from backscore.cases.files.names import BODY_NAMES, LABELLER_NAMES, SUBJECT_NAMES
from backscore.cases.files.profiles import profile_columns
from backscore.cases.files.records import Record, TimeRules, read_records
from backscore.cases.files.table import Table, open_table
from backscore.cases.files.texts import text_columns
from backscore.cases.files.times import DateOrder
from backscore.core.contracts import pick_question
from backscore.core.errors import UserError
from backscore.core.names import name_key
from backscore.core.settings import Settings
from backscore.core.settings.cases import CaseSettings, Rows
from backscore.core.spellings import spellings_of

_FIRST_ROWS = 5000
# The text column of `labels sample`. It is named like no field, or importing the sheet would overwrite tickets with
# what a spreadsheet made of them.
SAMPLE_TEXT = "ticket, as the model reads it"


@dataclass(frozen=True)
class FileOptions:
    """A file, and what the command's flags say about it."""

    path: Path
    id: str | None = None
    time: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)  # the column of each question
    label_time: str | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    corrections: bool = False
    sheet: str | None = None
    id_prefix: str = ""
    labeled_by: str | None = None


@dataclass(frozen=True)
class SourceFile:
    """An open file, with the column of each field, attribute and question. Without fields it only brings labels."""

    options: FileOptions
    table: Table
    layout: Layout
    fields: dict[str, str]
    attributes: dict[str, str]
    labels: dict[str, str]
    labeller: str | None  # the column that says who gave a label
    spellings: dict[str, str]  # for each question in `labels`
    rows: Rows | None
    markers: list[Marker]
    time_rules: TimeRules

    def records(self, columns: Sequence[str]) -> Iterator[Record]:
        return read_records(self.table, self.layout, columns, self.time_rules)

    def describe(self) -> str:
        layout = self.layout
        used = [("id", layout.id), ("time", layout.time), *self.fields.items(), *self.attributes.items()]
        used += [("update time", layout.update_time)] * (self.rows != "comments")
        used += [(f"{question} label", column) for question, column in self.labels.items()]
        used += [("label time", layout.label_time), ("labeller", self.labeller)]
        told = "Columns: " + ", ".join(f"{role} from {column!r}" for role, column in used if column) + "."
        if not layout.id:
            made_from = listed([*filter(None, [layout.time]), *layout.id_from])
            told += f" The file has no ids, so each ticket's is made from {made_from}."
        return f"{told} {encoding}" if (encoding := self.table.describe_encoding()) else told


@contextmanager
def open_source_file(options: FileOptions, settings: Settings) -> Iterator[SourceFile]:
    if not options.id_prefix.isprintable() or options.id_prefix.startswith(" "):
        raise UserError("--id-prefix must be plain text that starts with no space, as in --id-prefix eu-.")
    cases = settings.cases
    named = [options.id, options.time, cases.id, cases.time, *options.labels.values(), *settings.fields]
    with open_table(
        options.path, [*filter(None, named), *settings.questions], options.encoding, options.sheet
    ) as table:
        found = {name: _field_column(table, name, options) for name in settings.fields}
        labels = _label_columns(table, options, settings)
        fields, attributes = {}, {}
        if not labels or any(found.values()):
            fields = {name: found[name] or table.require(name, "`fields` in the settings") for name in found}
            attributes = {name: table.require(name, "`attributes` in the settings") for name in cases.attributes}
        layout = _layout(table, options, cases, list(fields.values()), has_labels=bool(labels))
        markers = deletion_markers(table) if fields else []
        if fields and cases.rows == "comments":
            profiles = profile_columns(table)
            layout = replace(layout, update_time=comment_time_column(profiles, layout))
            markers += comment_markers(
                {column: profiles[column] for column in profiles if column not in labels.values()}
            )
        by_hand = table.find(SAMPLE_TEXT) is not None
        yield SourceFile(
            options,
            table,
            layout,
            fields,
            attributes,
            labels,
            labeller=first_present(table, LABELLER_NAMES) if labels else None,
            spellings={name: spellings_of(settings.questions[name], by_hand=by_hand) for name in labels},
            rows=cases.rows if fields else "tickets",
            markers=markers,
            time_rules=TimeRules(ZoneInfo(cases.timezone), options.date_order, cases.date_order),
        )


def first_tickets(options: FileOptions, settings: Settings) -> list[tuple[str, dict[str, str]]]:
    """The id and the fields of the tickets in a file's first rows, to try a question on."""
    tickets: dict[str, dict[str, str]] = {}
    with open_source_file(replace(options, time=NO_COLUMN), settings) as file:
        marker_columns = [marker.column for marker in file.markers]
        records = list(islice(file.records([*marker_columns, *file.fields.values()]), _FIRST_ROWS))
    if file.rows == "comments":
        records.sort(key=lambda each: (each.update_time.timestamp() if each.update_time else 0, each.row), reverse=True)
    for record in records:
        cells, texts = record.values[: len(marker_columns)], record.values[len(marker_columns) :]
        if not mark_of(file.markers, cells):
            tickets[record.id] = dict(zip(file.fields, texts, strict=True))
    return list(tickets.items())


def _field_column(table: Table, name: str, options: FileOptions) -> str | None:
    """A second help desk, whose ids get a prefix, may have its own name for the subject or the body."""
    kin = next((names for names in (SUBJECT_NAMES, BODY_NAMES) if name_key(name) in names), ())
    return first_present(table, [name, *kin] if options.id_prefix else [name])


def _layout(table: Table, options: FileOptions, cases: CaseSettings, texts: list[str], *, has_labels: bool) -> Layout:
    made_from = [column for column in map(table.find, cases.id_from) if column]
    has_made_ids = bool(made_from) and len(made_from) == len(cases.id_from) and not usual_id_column(table)
    id = options.id or (cases.id and table.find(cases.id)) or (NO_COLUMN if has_made_ids else None)
    time = options.time or (cases.time and table.find(cases.time))
    if not texts or (not time and cases.time == NO_COLUMN and not usual_time_column(table)):
        time = NO_COLUMN
    layout = detect_layout(table, id, time or None, options.label_time or (None if has_labels else NO_COLUMN))
    if not layout.id and not texts:
        raise UserError(
            f"{table.name} has labels, but neither ticket ids nor any of the columns in `fields`. "
            f"Name its ids with --id COL. The columns are {listed(table.columns)}."
        )
    if not layout.id:
        # Not from `fields`, or naming one more field would give every ticket a new id.
        made_from = made_from if has_made_ids else text_columns(table, profile_columns(table)) or texts
        layout = replace(layout, id_from=tuple(made_from))
    return replace(layout, id_prefix=options.id_prefix, update_time=layout.update_time if texts else None)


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
