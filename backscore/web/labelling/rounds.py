"""The slow work behind the page, done while people label: drawing the next cases, and refitting after each round."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.logs import describe_failure
from backscore.core.settings import stored_settings
from backscore.web.labelling.seat import Seat

log = logging.getLogger(__name__)

_DRAW_SIZE = 25
_DRAW_AHEAD = 10  # the next draw starts when fewer than this many cases are left


@dataclass(frozen=True)
class Round:
    """The answers given on the page since the last refit, and how many bring the next."""

    answered: int
    size: int

    @property
    def is_complete(self) -> bool:
        return self.answered >= self.size


def present_round(sql: Sql, seat: Seat) -> Round:
    """Sooner than the scheduler would refit, since each refit improves the next draw and shows what was gained."""
    row = sql.row("labelling.round", **seat.parameters)
    scheduled = stored_settings(sql).questions[seat.question].refit.min_new_labels
    return Round(row.answered, min(scheduled, max(_DRAW_SIZE, scheduled // 4, row.fitted_on // 40)))


def draw_if_short(database: Database, seat: Seat, least: int) -> None:
    from backscore.labels.draws import draw

    with database.transaction() as sql:
        sql.run("draws.take_turn", question=seat.contract.question_key)
        if sql.value("labelling.count_available", **seat.parameters) < least:
            draw(sql, seat.contract, _DRAW_SIZE, purpose="page")


class Rounds:
    """One thread, with at most one job waiting for each question. All that a job needs to know is in the database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._thread = ThreadPoolExecutor(1)
        self._waiting: set[str] = set()
        self._lock = threading.Lock()

    def keep_ahead(self, seat: Seat) -> None:
        with self._lock:
            if seat.question not in self._waiting:
                self._waiting.add(seat.question)
                self._thread.submit(self._work, seat)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _work(self, seat: Seat) -> None:
        from backscore.maps.refit import refit_now

        with self._lock:
            self._waiting.remove(seat.question)
        try:
            draw_if_short(self._database, seat, _DRAW_AHEAD)
            with self._database.connect() as sql:
                latest = present_round(sql, seat)
            if latest.is_complete:
                refit_now(self._database, seat.question)
        except UserError as error:
            log.warning("%s", error)
        except Exception as error:
            log.error("Drawing or refitting for the labelling page failed. %s", describe_failure(error))
