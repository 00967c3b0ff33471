"""demo."""

from pathlib import Path
from typing import Annotated

import typer

from backscore.cli.options import group
from backscore.cli.output import say

app = group()


@app.command()
def demo(
    context: typer.Context,
    ardana: Annotated[str | None, typer.Option(metavar="URL", help="A real server, instead of the stand-in.")] = None,
    folder: Annotated[Path, typer.Option(help="Where its files go.")] = Path("backscore-demo"),
    cases: Annotated[
        int | None, typer.Option(min=500, max=1_000_000, help="The default is 6,000, or 600 with --ardana.")
    ] = None,
) -> None:
    """See the whole job done on generated tickets, in a folder and database of its own.

    \b
    Example: backscore demo --ardana http://127.0.0.1:8000
    """
    from backscore.demo.story import run_demo

    def command(*arguments: str) -> None:
        root = context.find_root().command
        root.main(arguments, "backscore", obj=folder / "backscore.toml", standalone_mode=False)

    run_demo(folder, ardana, cases or (600 if ardana else 6000), command, say)
