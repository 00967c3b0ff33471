"""What the two Celery programs share. A message is only a wake-up: losing or repeating one does no harm."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from celery import Celery
from celery.worker import state
from celery.worker.consumer import Consumer
from kombu.exceptions import OperationalError as BrokerError
from psycopg import OperationalError
from redis import RedisError

from backscore.core.database import driver_error
from backscore.core.logs import describe_failure
from backscore.runtime.roles import Role
from worker.process import celery_settings

log = logging.getLogger(__name__)


class TaskFailed(Exception):
    """Stands in for a task's error in Celery's events and logs, because that error's message could quote a ticket."""


class BriskConsumer(Consumer):  # type: ignore[misc]
    """Reconnects every second. Celery's own backs off to half a minute, and no setting changes that."""

    def ensure_connected(self, conn: Any) -> Any:
        def report(error: Exception, _interval: float) -> None:
            log.error("Cannot reach Redis, and will keep trying. %s", error)

        return conn.ensure_connection(report, interval_start=1, interval_step=0, callback=state.maybe_shutdown)


class Program(Celery):  # type: ignore[misc]
    """A Celery app that consumes the queues of `roles`. Each role has one task and one queue, both of its name."""

    def __init__(self, name: str, roles: Sequence[Role]) -> None:
        super().__init__(name)
        self.add_defaults(lambda: celery_settings(roles))  # read from the database, once Celery first needs them
        self.conf.update(
            task_queues={role: {"routing_key": role} for role in roles},
            task_ignore_result=True,
            task_publish_retry=False,
            worker_consumer=f"{__name__}:BriskConsumer",
            worker_prefetch_multiplier=1,
            worker_disable_prefetch=True,  # a busy process must leave a wake-up to an idle one
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
        )

    def role(self, role: Role) -> Callable[[Callable[[], None]], Any]:
        """Registers a role's task. It is never retried, because the next tick wakes it again if work is left."""

        def register(work: Callable[[], None]) -> Any:
            def guarded() -> None:
                try:
                    return work()
                except Exception as error:
                    failure = describe_failure(error)
                    if isinstance(driver_error(error), OperationalError | BrokerError | RedisError):
                        log.warning("Interrupted, and will try again. %s", failure)
                    else:
                        log.critical("Failed, and will try again. %s", failure)
                raise TaskFailed(failure)  # outside the handler, so that it is not chained to the error

            return self.task(name=role, queue=role, throws=(TaskFailed,), shared=False)(guarded)

        return register

    def wake(self, role: Role, wanted: int) -> None:
        """Tops the role's queue up to `wanted` messages, so that none pile up while its processes are busy or away."""
        if not wanted:
            return
        with self.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)
            waiting = producer.channel.queue_declare(queue=role).message_count
            for _ in range(wanted - waiting):
                self.send_task(role, queue=role, producer=producer, ignore_result=True)
