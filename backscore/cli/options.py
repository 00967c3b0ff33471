"""What several commands declare alike."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from backscore.cli.help import CommandsByTask
from backscore.core.errors import UserError

if TYPE_CHECKING:
    from backscore.core.database import Database
    from backscore.runtime.project import Project

DEFAULT_CONFIG = Path("backscore.toml")

Question = Annotated[str | None, typer.Argument(metavar="[QUESTION]", help="Needed only when there are several.")]
QuestionOrAll = Annotated[str | None, typer.Argument(metavar="[QUESTION]", help="The default is all of them.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
IdColumn = Annotated[str | None, typer.Option("--id", metavar="COL", help="The column of ticket ids.")]
TimeColumn = Annotated[str | None, typer.Option("--time", metavar="COL", help="The column of creation times, or none.")]
LabelColumns = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="QUESTION=COL", help="A column of labels. One named as a question needs no flag."),
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None, typer.Option(help="For dates such as 03/04/2026, when the column cannot settle it.")
]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The file's, such as cp1250, if it is misread.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook to read.")]
Format = Annotated[
    Literal["csv", "jsonl", "xlsx"] | None, typer.Option(help="For -o -. Otherwise the file name's ending decides.")
]


def group(description: str | None = None) -> typer.Typer:
    return typer.Typer(
        cls=CommandsByTask,
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def project_of(context: typer.Context) -> "Project":
    from backscore.runtime.project import Project

    return Project(context.obj)


def database_of(context: typer.Context) -> "Database":
    return project_of(context).ready_database()


def label_columns(given: list[str] | None) -> dict[str, str]:
    if bad := next((each for each in given or () if "=" not in each), None):
        raise UserError(f"--label needs the question and the column, as in --label refund={bad}.")
    return dict(each.split("=", 1) for each in given or ())
