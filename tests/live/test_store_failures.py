"""Redis restarts, forgets, fills up and fails over under a running worker."""

import tieflow
from live.rig import Rig, checkins
from servers.proxy import ANY_COMMIT, MOVING_OFFSETS, STORING_CHECKINS, RedisProxy
from servers.redis import RedisCluster


def test_a_worker_rides_out_a_redis_restart(rig):
    worker = rig.worker("--batch-size", 200)
    rig.send(checkins(1000, seed=1))
    rig.wait_until_stored()
    rig.send(checkins(2000, seed=2))
    rig.redis.restart()
    rig.send(checkins(1000, seed=3))
    rig.assert_exact()
    worker.stop()


def test_what_a_rollback_took_is_read_again_even_if_no_new_message_comes(rig):
    rig.worker()
    rig.send(checkins(1000, seed=1))
    rig.wait_until_stored()
    rig.redis.snapshot()
    rig.send(checkins(1000, seed=2))
    rig.wait_until_stored()
    rig.redis.roll_back()
    rig.assert_exact()


def test_a_rollback_between_a_batch_and_its_offsets_is_noticed_with_the_connection_intact(rig):
    """The offsets are as the worker left them, so only its chain of commits can tell."""
    with RedisProxy(rig.redis) as proxy:
        worker = rig.worker(store=proxy.url)
        rig.send(checkins(1000, seed=1))
        rig.wait_until_stored()
        client = rig.redis.client
        before = {key: client.dump(key) for key in client.scan_iter()}
        proxy.hold_reply(STORING_CHECKINS)
        rig.send([(f"new-{user}", *rest) for user, *rest in checkins(500, seed=2)])
        worker.wait_for(proxy.struck.is_set, "a commit")
        with client.pipeline() as at_once:
            at_once.flushall()
            for key, value in before.items():
                at_once.restore(key, 0, value)
            at_once.execute()
        proxy.release()
        rig.assert_exact()
        assert worker.metric("tieflow_rewinds_total", cause="rolled_back")


def test_a_redis_that_comes_back_empty_is_refilled_with_the_parameters_it_had(rig):
    rig.redis.snapshot()
    with tieflow.open(rig.redis.url, window="20m") as store:
        store.ingest(checkins(1, seed=1))
    rig.worker()
    rig.send(checkins(1000, seed=1))
    rig.wait_until_stored()
    rig.redis.roll_back()
    rig.assert_exact(window="20m")


def test_a_commit_whose_reply_is_lost_counts_once(rig):
    with RedisProxy(rig.redis) as proxy:
        worker = rig.worker(store=proxy.url)
        worker.wait_for_partitions(3)
        for count, commit in enumerate([ANY_COMMIT, STORING_CHECKINS, MOVING_OFFSETS], start=1):
            proxy.lose_reply(commit)
            rig.send([(f"{user}-{count}", *rest) for user, *rest in checkins(400, seed=count)])
            worker.wait_for(proxy.struck.is_set, "a commit")
            worker.wait_for(lambda n=count: worker.metric("tieflow_rewinds_total") >= n, "a rewind")
            rig.wait_until_stored()
        rig.assert_exact()


def test_a_full_redis_makes_the_worker_wait_and_say_so_until_it_is_freed(rig):
    worker = rig.worker()
    rig.send(checkins(1000, seed=1))
    rig.wait_until_stored()
    rig.redis.client.config_set("maxmemory", 1)
    rig.send(checkins(1000, seed=2))
    worker.wait_for(lambda: "is full" in worker.get("/health")[1], "the health check to name the cause")
    worker.wait_for(lambda: worker.metric("tieflow_lag") == 1000, "the lag to show")
    assert worker.get("/health")[0] == 503

    rig.redis.client.config_set("maxmemory", 0)
    rig.assert_exact()
    worker.wait_for(lambda: worker.get("/health") == (200, "ok\n"), "health")


def test_a_cluster_failover_that_loses_writes_and_the_node_in_the_url_loses_no_checkin(broker, tmp_path):
    with RedisCluster() as cluster, Rig(broker, cluster, tmp_path) as rig:
        worker = rig.worker("--shards", 6, "--batch-size", 200, store=cluster.primaries[1].url)
        rig.send(checkins(1000, seed=1))
        rig.wait_until_stored()
        assert all(primary.client.dbsize() for primary in cluster.primaries)
        cluster.stop_replicating(1)
        rig.send(checkins(1000, seed=2))
        rig.wait_until_stored()
        rig.send(checkins(1000, seed=3))
        cluster.fail_over(1)
        rig.send(checkins(500, seed=4))
        rig.assert_exact()
        worker.wait_for(lambda: worker.metric("tieflow_checkins_total") >= 4500, "lost writes to be redone")
