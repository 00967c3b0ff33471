"""maps list, show, use, export and import."""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from backscore.cli.options import database_of, group
from backscore.cli.output import say, say_table
from backscore.core.errors import UserError

app = group()
maps = group("Versions of the calibration map.\n\n\b\nExample: backscore maps list")
app.add_typer(maps, name="maps")

MapId = Annotated[str, typer.Argument(metavar="MAP_ID")]

_LARGEST_FILE = 8_000_000


@maps.command("list")
def list_(context: typer.Context) -> None:
    """List every map.

    \b
    Example: backscore maps list
    """
    with database_of(context).connect() as sql:
        rows = sql.rows("maps.list")
    if not rows:
        return say("There is no map yet. `backscore status` says what the first refit waits for.")
    return say_table(["map", "method", "cases", "positive", "cutoff", "contract", "", "learner"], rows)


@maps.command()
def show(context: typer.Context, map_id: MapId) -> None:
    """Show a map: its curve, its contract, and the comparison that decided its fate.

    \b
    Example: backscore maps show refund-v1
    """
    from backscore.maps.versions import find_map

    with database_of(context).connect() as sql:
        found = find_map(sql, map_id).document
    facts = found.model_dump(
        exclude={"format_version", "contract", "x", "y", "options", "comparison", "promotable", "cutoff_id_hash"}
    )
    say(*(f"{name}: {value}" for name, value in facts.items() if value not in (None, "", {})), "", "contract:")
    say(
        *(
            f"  {name}: {'unknown' if value is None else value}"
            for name, value in found.contract
            if value or name != "max_chars"
        )
    )
    if found.comparison:
        say("", "Out of fold:")
        say_table(
            ["candidate", "cases", "Brier", "log loss"],
            [[each.get(key) for key in ("name", "window", "brier", "log_loss")] for each in found.comparison],
        )
    if found.options:
        say("", f"Each option's p is in proportion to p_raw ^ {found.options.slope:.3f} times its factor:")
        factors = map(math.exp, found.options.offsets)
        return say_table(["option", "factor"], zip(found.contract.question["criteria"], factors, strict=True))
    scores = found.x if len(found.x) <= 20 else [0.0, 0.01, *(step / 10 for step in range(1, 10)), 0.99, 1.0]
    say("", f"{len(found.x):,} knots{'' if scores is found.x else ', which give'}:")
    return say_table(["p_raw", "p"], zip(scores, found.curve()(scores).tolist(), strict=True))


@maps.command()
def use(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="[MAP_ID]", help="With --raw or --auto: a question.")] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Pin the raw score.")] = False,
    auto: Annotated[bool, typer.Option("--auto", help="Unpin: serve each refit's winner again.")] = False,
) -> None:
    """Pin a map, or the raw score, until --auto. The view changes at once.

    \b
    Example: backscore maps use refund-v2
    """
    from backscore.core.contracts import chosen_contracts, present_contract
    from backscore.maps.versions import pin_map, pin_raw, unpin

    if name == "raw" and not (raw or auto):
        name, raw = None, True
    if (raw and auto) or not (name or raw or auto):
        raise UserError("Give one of MAP_ID, --raw and --auto. `backscore maps list` shows the maps.")
    with database_of(context).transaction() as sql:
        if auto:
            for contract in chosen_contracts(sql, name):
                serving = unpin(sql, contract) or "the raw score"
                say(f"{contract.terms.question} follows its refits again, and serves {serving}.")
            return
        if raw:
            pin_raw(sql, present_contract(sql, name))
        elif name:
            pin_map(sql, name)
    say(f"{'The raw score' if raw else name} is in use, and stays so until `backscore maps use --auto`.")


@maps.command()
def export(context: typer.Context, map_id: MapId) -> None:
    """Print a map as JSON.

    \b
    Example: backscore maps export refund-v1 > refund-v1.json
    """
    from backscore.maps.versions import find_map

    with database_of(context).connect() as sql:
        print(find_map(sql, map_id).document.model_dump_json(indent=2))


@maps.command("import")
def import_(
    context: typer.Context, file: Annotated[Path, typer.Argument(metavar="FILE", help="- is standard input.")]
) -> None:
    """Store a map from a JSON file as its question's next version, if its contract is the present one.

    \b
    Example: backscore maps import refund-v1.json
    """
    from backscore.maps.document import read_document
    from backscore.maps.versions import import_map

    with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
        content = stream.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise UserError(f"{file} is over 8 MB, which no map is. Give a file that `backscore maps export` wrote.")
    stored, is_new = import_map(database_of(context), read_document(content, str(file)))
    say(
        f"{'Stored it' if is_new else 'It is already stored'} as {stored.map_id}.",
        f"To serve it: backscore maps use {stored.map_id}",
    )
