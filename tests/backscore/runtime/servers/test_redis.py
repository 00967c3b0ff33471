import redis

from backscore.runtime.servers.redis import PrivateRedis


def test_nothing_is_kept_across_a_restart(private):
    server = private(PrivateRedis)
    with redis.from_url(server.start()) as client:
        client.set("wake-up", 1)
    server.stop()
    with redis.from_url(server.start()) as client:
        assert client.dbsize() == 0
