"""Where a command finds its settings, its Postgres and its Redis."""

import os
import re
from functools import cached_property
from pathlib import Path

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from backscore.core.database import Database
from backscore.core.errors import UserError
from backscore.core.settings import Settings
from backscore.runtime.servers.postgres import PrivatePostgres
from backscore.runtime.servers.redis import PrivateRedis
from backscore.setup.config import read_settings


def _is_well_formed(url: str) -> bool:
    """Told here, because the driver's message would quote the password, or the part of it that it took for a host."""
    try:
        parts = conninfo_to_dict(url)
    except ProgrammingError:
        return False
    has_stray_at = "@" in f"{parts.get('host', '')}"[1:] or "@" in f"{parts.get('dbname', '')}"
    return not has_stray_at and re.fullmatch(r"[\d,]*", str(parts.get("port", ""))) is not None


def database_url(given: str) -> str:
    url = re.sub(r"^postgresql\+\w+:", "postgresql:", given)
    if not _is_well_formed(url):
        raise UserError(
            "BACKSCORE_DATABASE_URL is no Postgres URL. Write postgresql://USER:PASSWORD@HOST/DB, "
            "with any @, / or % in the password as %40, %2F or %25."
        )
    return url


class Project:
    """A URL that the environment does not give is that of a private server, started when it is first needed."""

    def __init__(self, config: Path) -> None:
        self.config = config
        self._given_database = os.environ.get("BACKSCORE_DATABASE_URL", "").strip()
        self._given_redis = os.environ.get("BACKSCORE_REDIS_URL", "").strip()
        self._postgres = PrivatePostgres(config.parent / ".backscore")
        self._redis = PrivateRedis(config.parent / ".backscore")

    def file_settings(self) -> Settings:
        return read_settings(self.config)

    @cached_property
    def database(self) -> Database:
        if not self._given_database:
            if not self._postgres.exists():
                self.file_settings()  # in the wrong folder, say so rather than make a database there
            return Database(self._postgres.start())
        return Database(database_url(self._given_database))

    def ready_database(self) -> Database:
        self.database.check_schema()
        return self.database

    @cached_property
    def redis_url(self) -> str:
        from backscore.runtime.broker import check_redis  # redis-py, which most commands do without

        return check_redis(self._given_redis) if self._given_redis else self._redis.start()

    @property
    def redis_is_unshared(self) -> bool:
        """The database is one that other machines can share, and the Redis is not."""
        return bool(self._given_database and not self._given_redis)

    def revive_private_servers(self) -> None:
        if not self._given_database:
            self._postgres.revive()
        if not self._given_redis:
            self._redis.revive()

    def stop_private_servers(self) -> list[str]:
        """Returns the names of those that were running."""
        return [name for name, server in (("Redis", self._redis), ("Postgres", self._postgres)) if server.stop()]
