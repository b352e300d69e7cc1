"""Inspects running processes, as a user at another terminal would."""

import os
import pty
import signal
import socket
import time
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

MiB = 1 << 20
PARTS = ["live", "cached", "awaiting", "trapped", "graph", "reserved", "unused"]
HOSTILE = b'</title><script>x</script>\x1b]0;own\x07\xc2\x9b"\\{a="b"}\xff'


def eventually(look):
    deadline = time.monotonic() + 20
    while not (seen := look()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return seen


def endpoints(pid):
    names = [line.split()[-1] for line in Path("/proc/net/unix").read_text().splitlines()]
    return {name for name in names if name.startswith(f"@jitalloc/{pid}/")}


def test_a_dump_adds_up_and_ranks_its_holders(start, jitalloc):
    target = start()
    target("tag weights")
    for _ in range(3):
        target("allocate", 10 * MiB, 0x70)
    target("tag")
    target("free", target("allocate", 64 * MiB))
    target("allocate", 1000)

    dump = jitalloc.json("dump", target.pid)
    (device,) = dump["devices"]
    assert (dump["format_version"], dump["pid"]) == (1, target.pid)
    assert device["live_bytes"] == 30 * MiB + 1000
    assert sum(device[f"{part}_bytes"] for part in PARTS) == device["limit_bytes"] == 256 * MiB
    assert device["cached_bytes"] >= 60 * MiB
    first = {kind: holders[0]["name"] for kind, holders in device["holders"].items()}
    assert (
        first.items()
        >= {"tags": "weights", "shapes": f"{10 * MiB} bytes", "streams": "0x70"}.items()
    )
    assert "weights" in jitalloc("dump", target.pid)
    assert target.pid in [process["pid"] for process in jitalloc.json("ps")]
    assert "weights" in jitalloc("top", target.pid)


def test_blocks_age_and_keep_their_stream_while_the_process_idles(start, jitalloc):
    target = start()
    target("allocate", 2000, 0x70)
    time.sleep(1.5)
    target("allocate", 1000)
    holders = jitalloc.json("dump", target.pid)["devices"][0]["holders"]
    old, young = holders["streams"]
    assert old["name"] == "0x70"
    assert old["oldest_seconds"] >= 1.5
    assert young["oldest_seconds"] < old["oldest_seconds"] - 1


def test_stuck_threads_are_named(start, jitalloc):
    target = start()
    target("stick")

    def dump_with_both_waiters():
        dump = jitalloc.json("dump", target.pid)
        views = [lock for lock in dump["locks"] if "shape" in lock["name"] and lock["waiters"]]
        return views and dump["devices"][0]["waiters"] and (dump, views[0])

    dump, view = eventually(dump_with_both_waiters)
    device = dump["devices"][0]
    assert view["holders"][0].endswith("(holder)") and view["waiters"][0].endswith("(waiter)")
    assert Path(f"/proc/{target.pid}/task/{view['holders'][0].split()[0]}").exists()
    assert device["waiters"][0]["thread"].endswith("(hungry)")
    assert device["heaps"][0]["capacity_bytes"] == MiB
    assert dump["objects"]["external_bytes"] == 256
    shape = dump["objects"]["groups"][0]["shape"]
    libraries = {holder["name"]: holder["main_shape"] for holder in device["holders"]["libraries"]}
    assert libraries["tracked objects"] == shape and "kernel heaps" in libraries
    shown = jitalloc("dump", target.pid)
    assert all(words in shown for words in ["(hungry)", "(waiter)", "external", "Kernel heap"])


def test_each_way_of_being_unreachable_has_its_exit_code(start, jitalloc):
    target = start()
    assert "has not allocated" in jitalloc("dump", target.pid, status=3)
    target("allocate 1")
    target.process.send_signal(signal.SIGSTOP)
    os.waitpid(target.pid, os.WUNTRACED)
    assert "stopped" in jitalloc("dump", target.pid, status=5)
    assert f'jitalloc_up{{pid="{target.pid}"}} 0' in jitalloc("metrics")
    target.process.send_signal(signal.SIGCONT)
    assert jitalloc.json("dump", target.pid)["devices"]
    target.finish()
    assert "no process" in jitalloc("dump", target.pid, status=3)

    hidden = start(JITALLOC_INSPECTION="off")
    hidden("allocate 1")
    assert not endpoints(hidden.pid)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_another_user_is_sent_nothing(start):
    target = start()
    target("allocate 1")
    (name,) = endpoints(target.pid)

    def received():
        with socket.socket(socket.AF_UNIX) as client:
            client.connect("\0" + name[1:])
            return client.recv(1)

    assert received() == b"{"
    os.seteuid(65534)
    try:
        assert received() == b""
    finally:
        os.seteuid(0)


def test_a_process_that_claims_another_ones_name_is_not_believed(start, jitalloc):
    target = start()
    with socket.socket(socket.AF_UNIX) as impostor:
        impostor.bind(f"\0jitalloc/{target.pid}/0")
        impostor.listen()
        jitalloc("dump", target.pid, status=3)
        target("allocate 5")
        assert jitalloc.json("dump", target.pid)["devices"][0]["live_bytes"] == 5


def test_a_forked_child_answers_for_itself(start, jitalloc):
    target = start()
    target("allocate 100")
    child = int(target("fork"))
    sockets = [
        fd for fd in Path(f"/proc/{child}/fd").iterdir() if int(fd.name) > 2 and fd.is_socket()
    ]
    assert not sockets
    target("allocate 11")
    assert jitalloc.json("dump", child)["devices"][0]["live_bytes"] == 111
    assert jitalloc.json("dump", target.pid)["devices"][0]["live_bytes"] == 100


def test_names_stay_text(start, jitalloc):
    target = start()
    for name in (HOSTILE, HOSTILE[:-1] + b"\xfe"):
        target("tag", name)
        target("allocate 7")
    for words in (["dump"], ["dump", "--json"], ["top"], ["report"]):
        shown = jitalloc(*words, target.pid)
        assert "own" in shown and not set(shown) & set("\x1b\x07\x9b")
    assert "<script" not in jitalloc("report", target.pid)

    text = jitalloc("metrics", target.pid)
    families = {family.name: family for family in text_string_to_metric_families(text)}
    (tag,) = families["jitalloc_tag_bytes"].samples
    assert tag.value == 14 and '"\\{a="b"}' in tag.labels["tag"] and not set(text) & set("\x1b\x9b")
    assert sum(sample.value for sample in families["jitalloc_bytes"].samples) == 256 * MiB
    assert families["jitalloc_allocations"].type == "counter"


def test_top_redraws_in_colour_on_a_terminal_and_puts_it_back(start, jitalloc):
    target = start()
    target("allocate 1")
    child, terminal = pty.fork()
    if child == 0:
        os.execve(
            jitalloc.path, ["jitalloc", "top", str(target.pid), "-d", "0.05"], {"TERM": "xterm"}
        )
    seen = b""

    def shows(words):
        nonlocal seen
        seen += os.read(terminal, 65536)
        return words in seen

    eventually(lambda: shows(b"\x1b[1mjitalloc top"))
    target("tag arrived")
    target("allocate 1")
    eventually(lambda: shows(b"arrived"))
    os.write(terminal, b"q")
    eventually(lambda: shows(b"\x1b[?1049l"))
    assert os.waitpid(child, 0)[1] == 0
