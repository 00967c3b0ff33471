"""Writing to the terminal. Users' text stays text: no markup is read, and no control character gets through."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import orjson

from backscore.core.wording import duration, harmless

_REPORT_SECONDS = 10


def say(*lines: str) -> None:
    print(harmless("\n".join(lines)), flush=True)


def complain(line: str) -> None:
    print(harmless(line), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    print(orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    cells = [[_cell(value) for value in row] for row in rows]
    numeric = [all(re.match(r"[-+\d]|$", row[place]) for row in cells) for place in range(len(header))]
    columns = (
        Column(Text(harmless(name)), justify="right" if right else "left", overflow="fold")
        for name, right in zip(header, numeric, strict=True)
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.4f}"
    return harmless(str(value))


@contextmanager
def progress_bar(description: str, *, counts: bool = True) -> Iterator[Callable[[float, float], None]]:
    """Yields update(done, total). Away from a terminal it writes a line now and then instead."""
    from rich import progress
    from rich.console import Console

    amount = progress.MofNCompleteColumn() if counts else progress.TaskProgressColumn()
    columns = (description, progress.BarColumn(), amount, progress.TimeRemainingColumn(), "left")
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    reported_at = time.monotonic()

    def update(done: float, total: float) -> None:
        nonlocal reported_at
        if not bar.tasks:
            bar.add_task("", total=total, completed=int(done))  # what was done before does not count toward the pace
        task = bar.tasks[0]
        bar.update(task.id, completed=done, total=total)
        if bar.disable and time.monotonic() - reported_at > _REPORT_SECONDS:
            reported_at = time.monotonic()
            left = f", about {duration(task.time_remaining)} left" if task.time_remaining else ""
            complain(f"{description}: " + (f"{done:,} of {total:,}" if counts else f"{task.percentage:.0f}%") + left)

    with bar:
        yield update
