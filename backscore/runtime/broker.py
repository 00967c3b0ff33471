"""From BACKSCORE_REDIS_URL to Celery's settings. Celery reads such URLs otherwise, so redis-py reads it for both."""

import re
import ssl
from typing import Any
from urllib.parse import quote

from redis import ConnectionPool, Redis, RedisError, ResponseError

from backscore.core.errors import UserError

_FORMS = "Write redis://:PASSWORD@HOST:6379/0, rediss:// for TLS, or unix:///PATH/redis.sock?db=0."
_TLS = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}


def check_redis(url: str) -> str:
    """Refuses a Redis that workers could not use. Returns its URL in redis-py's spelling."""
    if re.match(r"(redis\+)?sentinel:", url):
        raise UserError(f"Redis Sentinel is not supported. Name the server itself in BACKSCORE_REDIS_URL. {_FORMS}")
    if socket_url := re.fullmatch(r"(?:redis\+)?socket(://.*)", url):  # Celery's spelling
        url = "unix" + socket_url[1].replace("virtual_host=", "db=")
    try:
        with Redis.from_url(url, socket_timeout=5, socket_connect_timeout=5) as redis:
            redis.ping()
            is_cluster = _is_cluster(redis)
    except (ValueError, TypeError):
        raise UserError(f"BACKSCORE_REDIS_URL is no Redis URL. {_FORMS}") from None
    except RedisError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise UserError(
                f"Redis's certificate is not trusted: {error} Add ?ssl_ca_certs=/PATH/ca.pem to BACKSCORE_REDIS_URL."
            ) from None
        raise UserError(f"Cannot reach Redis: {error} Start it, or correct BACKSCORE_REDIS_URL.") from None
    if is_cluster:
        raise UserError(
            "BACKSCORE_REDIS_URL names a Redis in cluster mode, which Celery cannot use. Name a plain Redis: "
            "it holds only wake-ups, so the smallest will do."
        )
    return url


def _is_cluster(redis: Redis) -> bool:
    try:
        info: Any = redis.info("cluster")
    except ResponseError:
        return False  # hosted servers may withhold INFO
    return bool(info.get("cluster_enabled"))


def broker_settings(url: str, installation_id: str) -> dict[str, Any]:
    parts: dict[str, Any] = ConnectionPool.from_url(url).connection_kwargs
    login = "{}:{}@".format(*(quote(parts.get(key, ""), safe="") for key in ("username", "password")))
    login, database = login if login != ":@" else "", parts.get("db", 0)
    if "path" in parts:
        broker_url = f"redis+socket://{login}{quote(parts['path'])}?virtual_host={database}"
    else:
        host = parts.get("host", "localhost")
        broker_url = f"redis://{login}{f'[{host}]' if ':' in host else host}:{parts.get('port', 6379)}/{database}"
    tls = _TLS | {key: value for key, value in parts.items() if key.startswith("ssl_")}
    return {
        "broker_url": broker_url,
        "broker_use_ssl": url.startswith("rediss:") and tls,
        "broker_transport_options": {
            "global_keyprefix": f"backscore:{installation_id}:",  # several installations may share a Redis
            "ack_emulation": False,
            "socket_timeout": 5,
            "socket_connect_timeout": 3,
            "socket_keepalive": True,
            # For senders, whose default backs off to half a minute.
            "interval_start": 1,
            "interval_step": 0,
            "interval_max": 1,
        },
    }
