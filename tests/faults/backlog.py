"""A backlog that faults can strike in the middle of, and what must be true of it afterwards."""

import contextlib

import psutil

from tests.site import INSTRUCTIONS, wait_for, words
from tests.standin.scores import hashed_score

ROW_MS = 50
# A crash may repeat two seconds of each slot's work. Two slots share one decoder.
REPEATS_A_CRASH = 2000 // ROW_MS


class Backlog:
    """It is long enough to outlast any fault at ROW_MS, and `finish` lets the rest through at full speed."""

    def __init__(self, site, size=2000, servers=None):
        self.site = site
        self.servers = servers or [site.ardana]
        self.texts = {f"t{number}": f"private {words(number, 4)}" for number in range(size)}
        for server in self.servers:
            server.configure(row_ms=ROW_MS)
        site.load([{"id": case_id, "body": text} for case_id, text in self.texts.items()])

    def scored(self):
        return self.site.progress().scored

    def moves_on(self):
        before = self.scored()
        wait_for(lambda: self.scored() > before)
        assert self.site.progress().pending, "the backlog ended before the faults did"

    def finish(self, crashes=0, concurrency=2):
        self.moves_on()
        for server in self.servers:
            server.configure(row_ms=0.2)
        wait_for(lambda: not self.site.progress().pending, 120)
        self.check(crashes, concurrency)
        assert "Traceback" not in self.site.log
        assert " critical " not in self.site.log

    def check(self, crashes=0, concurrency=2):
        found = {case_id: (row.status, row.p_raw) for case_id, row in self.site.scores().items()}
        assert found == {case_id: ("scored", hashed_score(text, INSTRUCTIONS)) for case_id, text in self.texts.items()}
        assert self.site.value("select count(*) from backscore.score where shown_until = 'infinity'") == len(self.texts)
        for server in self.servers:
            assert server.stats().max_in_flight <= concurrency
            repeats = sum(count - 1 for text, count in server.asked().items() if text.startswith("private"))
            assert repeats <= crashes * REPEATS_A_CRASH
        assert "private" not in self.site.log


def children(supervisor, role=None):
    found = []
    for child in supervisor.children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if "celery" in child.cmdline() and role in (None, *child.cmdline()):
                found.append(child)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
