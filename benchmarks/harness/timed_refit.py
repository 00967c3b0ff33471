"""One refit in a process of its own, which prints how many seconds it took after its imports."""

import os
import time

import backscore.maps.attempt  # noqa: F401  (a refit would import it, and scikit-learn, on first use)
from backscore.core.database import Database
from backscore.maps.refit import refit_now

database = Database(os.environ["BACKSCORE_DATABASE_URL"])
began = time.perf_counter()
refit_now(database, None)
print(time.perf_counter() - began)
