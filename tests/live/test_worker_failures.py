"""Workers die, come, go and freeze; the scores do not notice."""

import signal

from live.rig import checkins
from servers.proxy import ANY_COMMIT, MOVING_OFFSETS, STORING_CHECKINS, RedisProxy


def test_workers_killed_in_the_middle_of_a_batch_lose_and_double_nothing(rig):
    with RedisProxy(rig.redis) as proxy:
        for seed, commit in enumerate([STORING_CHECKINS, MOVING_OFFSETS]):
            worker = rig.worker(store=proxy.url)
            worker.wait_for_partitions(3)
            rig.wait_until_stored()
            proxy.hold_request(commit)
            rig.send([(f"{user}-{seed}", *rest) for user, *rest in checkins(1500, seed)])
            worker.wait_for(proxy.struck.is_set, "a commit")
            worker.kill()
            proxy.release()
            assert any(partition.lag for partition in rig.lags())
    rig.worker()
    rig.assert_exact()


def test_a_partition_moves_from_a_to_b_and_back_as_b_joins_and_leaves(rig):
    first = rig.worker("--batch-size", 100)
    first.wait_for_partitions(3)
    second = rig.worker("--batch-size", 100)
    rounds = iter(range(10**6))

    def keep_sending_until(condition):
        first.wait_for(
            lambda: rig.send(checkins(10, seed=next(rounds))) or condition(), "the group to change"
        )

    keep_sending_until(lambda: second.metric("tieflow_checkins_total"))
    rig.send(checkins(1000, seed=-1))
    second.stop()
    rig.send(checkins(1000, seed=-2))
    first.wait_for_partitions(3)
    rig.assert_exact()


def test_a_worker_paused_past_its_group_timeout_does_no_harm_when_it_resumes(rig):
    with RedisProxy(rig.redis) as proxy:
        sleeper = rig.worker(store=proxy.url)
        sleeper.wait_for_partitions(3)
        proxy.hold_reply(ANY_COMMIT)  # It has read the places, and is about to write them.
        rig.send(checkins(1000, seed=1))
        sleeper.wait_for(proxy.struck.is_set, "a commit")
        sleeper.process.send_signal(signal.SIGSTOP)
        proxy.release()

        successor = rig.worker()
        rig.send(checkins(1000, seed=2))
        rig.wait_until_stored()

        sleeper.process.send_signal(signal.SIGCONT)
        sleeper.wait_for(lambda: sleeper.metric("tieflow_conflicts_total"), "the stale write to be refused")
        rig.assert_exact()

        successor.stop()
        rig.send(checkins(500, seed=3))
        rig.assert_exact()


def test_sigterm_stores_the_batch_in_hand_and_exits_with_zero(rig):
    with RedisProxy(rig.redis) as proxy:
        worker = rig.worker(store=proxy.url)
        worker.wait_for_partitions(3)
        proxy.hold_reply(ANY_COMMIT)
        rig.send(checkins(500, seed=1), settings={"linger.ms": 5000}, partition=0)  # One fetch.
        worker.wait_for(proxy.struck.is_set, "a commit")
        worker.process.terminate()
        proxy.release()
        assert worker.exit_code() == 0
    assert "Traceback" not in worker.log
    rig.assert_exact()


def test_workers_of_two_stores_each_get_the_whole_topic(rig):
    embedded = str(rig.directory / "second.db")
    rig.send(checkins(1000, seed=1))
    for worker in [rig.worker(), rig.worker(store=embedded)]:
        worker.wait_for_partitions(3)
    rig.send(checkins(1000, seed=2))
    rig.assert_exact()
    rig.assert_exact(embedded)
