"""`tieflow replay --emit-*`."""

import csv

from events.listener import Listener, emitting
from reference import Reference
from support import MINUTE, START, batch, random_checkins, run


def saved(path, checkins):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("user", "place", "time"), *checkins])
    return path


def heard(*paths):
    listener = Listener()
    for path in paths:
        listener.hear(path.read_bytes().splitlines())
    return listener


def test_later_replays_append_and_retract(open_store, tmp_path):
    checkins = random_checkins(1, 120, users=5) + [
        (user, "café\\", START + MINUTE) for user in ('say "hi"', "007", "東京", "a\x1b[0m")
    ]
    met, followed = tmp_path / "met.jsonl", tmp_path / "followed.jsonl"
    flags = [*open_store.flags, "--emit-cooccurrences", met, "--emit-doublets", followed]
    for some in (checkins[:60], checkins):
        assert run("replay", saved(tmp_path / "in.csv", some), *flags).returncode == 0
        heard(met, followed).assert_adds_up_to(Reference(some))
    assert b'"retracted"' in followed.read_bytes() and b"\x1b" not in followed.read_bytes()
    assert followed.stat().st_mode & 0o077 == 0


def test_running_again_after_a_crash_finishes_the_file(open_store, tmp_path):
    checkins, out = random_checkins(2, 50), tmp_path / "events.jsonl"
    with emitting(open_store(), {"doublets": str(out.resolve())}) as writer:
        writer.write(batch(checkins))
    out.write_text('{"version":1,"type":"doub')
    run("replay", saved(tmp_path / "in.csv", checkins), *open_store.flags, "--emit-doublets", out)
    assert heard(out).net("doublets") == Reference(checkins).doublets


def test_a_file_that_holds_something_else_is_refused_and_kept(tmp_path):
    source = saved(tmp_path / "in.csv", random_checkins(3, 5))
    before = source.read_bytes()
    for target, cause in [
        (source, "something other than events"),
        (tmp_path / "no" / "file", "No such file"),
    ]:
        result = run("replay", source, "--store", tmp_path / "store.db", "--emit-doublets", target)
        assert result.returncode == 1 and cause in result.stderr
    assert source.read_bytes() == before and not (tmp_path / "store.db").exists()
