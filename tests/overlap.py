"""Making one statement overlap another connection's open transaction."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.site import wait_for


@contextmanager
def meanwhile(site, statement, *parameters):
    """Starts a statement on its own connection, and yields its future once it has ended or waits for a lock."""
    with site.connect(autocommit=True) as connection, ThreadPoolExecutor(1) as pool:
        pid = connection.info.backend_pid
        future = pool.submit(lambda: connection.execute(statement, parameters or None).fetchone()[0])
        wait_for(lambda: future.done() or site.value("select pg_blocking_pids(%s) <> '{}'", pid))
        try:
            yield future
        except BaseException:
            connection.cancel()
            raise
        future.result()
