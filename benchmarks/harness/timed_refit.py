"""One refit in a process of its own, which prints how many seconds it took after its imports."""

import os
import time

import scheduler.refitting.attempt  # noqa: F401  (a refit would import it, and scikit-learn, on first use)
from scheduler.refitting.checks import refit_now
from worker.database import Database

database = Database(os.environ["BACKSCORE_DATABASE_URL"])
began = time.perf_counter()
refit_now(database, None)
print(time.perf_counter() - began)
