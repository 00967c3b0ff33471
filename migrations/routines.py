"""The present text of every view, function, trigger and composite type, in an order in which it can be run."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

FOLDER = Path(__file__).parent


def scripts() -> list[str]:
    """Those in core/ come first. Another names what it stands on, as in `-- needs: maps/values, scoring/queue`."""
    texts = {
        f"{path.parent.name}/{path.stem}": path.read_text(encoding="utf-8")
        for path in sorted(FOLDER.glob("*/*.sql"))
        if path.parent.name != "versions"
    }
    order = TopologicalSorter[str]()
    for name, text in texts.items():
        order.add(name, *re.findall(r"\w+/\w+", " ".join(re.findall(r"^-- needs: (.*)", text, re.MULTILINE))))
    names = sorted(order.static_order(), key=lambda name: not name.startswith("core/"))
    return [texts[name] for name in names]


def names_in(scripts: list[str]) -> list[str]:
    return re.findall(
        r"^create (?:or replace )?(?:view|function|type|aggregate) (\w+)", "\n".join(scripts), re.MULTILINE
    )


def names_in_schema_0001() -> list[str]:
    """Later schemas record them."""
    return (FOLDER / "versions" / "0001_routines.txt").read_text(encoding="utf-8").split()
