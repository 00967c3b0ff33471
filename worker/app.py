"""The Celery app. A message is only a wake-up: it has no arguments, and losing or repeating one does no harm."""

import logging
import os
from collections.abc import Callable
from functools import cache
from typing import Literal

from celery import Celery
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from backscore.core.database import DATABASE_ERRORS, Database
from backscore.core.logs import describe_failure

# Each role has one task, one queue and its own processes, so that none can starve another.
Role = Literal["scoring", "clock", "refit", "follow"]

log = logging.getLogger(__name__)

app = Celery("backscore")
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_redirect_stdouts=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
)


@cache
def database() -> Database:
    return Database(os.environ["BACKSCORE_DATABASE_URL"])


def use_broker(installation_id: str) -> None:
    app.conf.broker_url = os.environ["BACKSCORE_REDIS_URL"]
    app.conf.broker_transport_options = {
        "global_keyprefix": f"backscore:{installation_id}:",
        "ack_emulation": False,
        "socket_timeout": 5,
        "socket_connect_timeout": 3,
        "socket_keepalive": True,
        # For senders, whose default backs off to half a minute.
        "interval_start": 1,
        "interval_step": 0,
        "interval_max": 1,
    }


def task(role: Role) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Registers a role's task. It never fails or retries, because the next tick wakes it again if work is left."""

    def register(work: Callable[[], None]) -> Callable[[], None]:
        def guarded() -> None:
            try:
                work()
            except (*DATABASE_ERRORS, BrokerError, RedisError) as error:
                log.warning("Interrupted, and will try again. %s", describe_failure(error))
            except Exception as error:
                log.critical("Failed, and will try again. %s", describe_failure(error))

        app.task(name=role, queue=role)(guarded)
        return work

    return register


def wake(role: Role, wanted: int) -> None:
    """Tops the role's queue up to `wanted` messages, so that none pile up while its processes are busy or away."""
    if not wanted:
        return
    with app.producer_or_acquire() as producer:
        producer.connection.ensure_connection(max_retries=0)
        waiting = producer.channel.queue_declare(queue=role).message_count
        for _ in range(wanted - waiting):
            app.send_task(role, queue=role, producer=producer, ignore_result=True)
