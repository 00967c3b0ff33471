"""`backscore import` of a million rows, start-up included, against a bare COPY of the file into a keyed table."""

import time

import psycopg

from benchmarks.harness.checks import require
from benchmarks.harness.figures import ROUNDS, judge, ratios, show
from benchmarks.harness.fixtures import MILLION, blank, keep_as, million_file
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import create_plain_table


def run(lab):
    path, rows = million_file(lab), lab.size(MILLION)
    copies, imports = [], []
    for each in ROUNDS:
        seconds, copied = time_copy(lab, path)
        copies.append(seconds)
        with copy_of(lab, blank(lab)) as site:
            imports.append(site.command("import", path))
            stored = site.sql("select count(*), sum(hashtext(fields ->> 'body')) from backscore.revision")[0]
            require(stored == copied and site.progress().pending == rows, "The import and COPY stored different rows.")
            if each == ROUNDS[-1]:
                keep_as(site, "waiting_million")
    seconds = [each.seconds for each in imports]
    show(f"COPY of {rows:,} rows, {path.stat().st_size / 1e6:.0f} MB", copies, "s")
    show("Import", seconds, "s")
    judge("Import's time over COPY's", ratios(seconds, copies), "x", at_most=6)
    judge("Import's peak memory", max(each.peak_mb for each in imports), "MB", at_most=300)


def time_copy(lab, path):
    """Returns the seconds, and the count and checksum of what was stored."""
    with lab.database() as database, psycopg.connect(lab.url(database), autocommit=True) as connection:
        create_plain_table(connection)
        began = time.perf_counter()
        with path.open("rb") as file, connection.cursor().copy("copy ticket from stdin (format csv, header)") as copy:
            while block := file.read(2**17):
                copy.write(block)
        seconds = time.perf_counter() - began
        return seconds, connection.execute("select count(*), sum(hashtext(body)) from ticket").fetchone()
