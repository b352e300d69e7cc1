"""Dumps in files: those that a refusal leaves, and those that people hand to the command."""

import gzip
import json
import stat
import time
from pathlib import Path

import pytest

MiB = 1 << 20
VERSION_1 = Path(__file__).with_name("dump-version-1.json")


def file_named_in(message):
    return Path(message.rpartition("jitalloc dump ")[2])


def test_scenario_25_the_first_failure_finds_the_leak(start, jitalloc, tmp_path):
    target = start()
    for step in range(1, 300):
        target("tag activations")
        answer = target("allocate", 50 * MiB)
        if not answer.isdigit():
            break
        target("free", answer)
        target("tag cache")
        target("allocate", MiB)
        if step in (10, 60):
            target("save", tmp_path / f"{step}.json")

    assert 'steady growth under the tag "cache"' in answer and "short by" in answer
    saved = file_named_in(answer)
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    dump = jitalloc.json("dump", saved)
    assert (dump["failure"]["cause"], dump["failure"]["tag"]) == ("growth", "cache")
    leak = dump["devices"][0]["holders"]["tags"][0]
    assert (leak["name"], leak["blocks"], leak["main_shape"]) == ("cache", step - 1, f"{MiB} bytes")
    assert leak["oldest_seconds"] > 0

    words = ["diff", tmp_path / "10.json", tmp_path / "60.json"]
    (grown,) = jitalloc.json(*words)["devices"][0]["tags"]
    assert (grown["name"], grown["bytes"], grown["blocks"]) == ("cache", 50 * MiB, 50)
    assert "+50 MiB" in jitalloc(*words)


def test_dumps_cannot_pile_up_and_the_first_is_kept(start, tmp_path):
    folder = tmp_path / "dumps"
    folder.mkdir()
    for old in range(40):
        (folder / f"jitalloc-oom-host-{old}.json").touch()
    (folder / "notes.json").touch()
    target = start(JITALLOC_DUMP_FOLDER=folder, RANK=3)
    first = file_named_in(target("allocate", 300 * MiB))
    for _ in range(50):
        target("allocate", 301 * MiB)
    time.sleep(1.1)
    latest = file_named_in(target("allocate", 302 * MiB))

    assert len(list(folder.glob("jitalloc-oom-*"))) == 32 and (folder / "notes.json").exists()
    assert set(folder.glob(f"*-{target.pid}-rank3*")) == {first, latest}
    assert json.loads(first.read_text())["failure"]["requested_bytes"] == 300 * MiB


def test_a_dump_that_cannot_be_saved_costs_only_itself(start, tmp_path):
    (tmp_path / "file").touch()
    target = start(JITALLOC_DUMP_FOLDER=tmp_path / "file/folder")
    answer = target("allocate", 300 * MiB)
    assert "The cause is demand" in answer and "No dump was saved" in answer
    assert target("save", tmp_path / "file/dump.json") == "1"
    assert "dump" not in start(JITALLOC_DUMP_FOLDER="off")("allocate", 300 * MiB)


def test_a_version_1_dump_opens_whole_however_it_was_saved(jitalloc, tmp_path):
    original = json.loads(VERSION_1.read_text())
    pretty = json.dumps(original, indent=2).replace("\n", "\r\n")
    for data in (
        VERSION_1.read_bytes(),
        pretty.encode("utf-8-sig"),
        pretty.encode("utf-16"),
        gzip.compress(pretty.encode()),
    ):
        assert jitalloc.json("dump", "-", input=data) == original


def changed(**fields):
    return json.dumps(json.loads(VERSION_1.read_text()) | fields).encode()


def test_metrics_keep_hosts_apart_and_refuse_a_process_twice(jitalloc, tmp_path):
    other = tmp_path / "other.json"
    other.write_bytes(changed(host="other"))
    lines = jitalloc("metrics", VERSION_1, other).splitlines()
    series = [line.rpartition(" ")[0] for line in lines if not line.startswith("#")]
    assert len(set(series)) == len(series) and any('host="other"' in one for one in series)
    assert "twice" in jitalloc("metrics", other, other, status=2)


@pytest.mark.parametrize("command", ["dump", "metrics"])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: VERSION_1.read_bytes()[:700], "cut short"),
        (lambda: gzip.compress(VERSION_1.read_bytes())[:300], "cut short"),
        (lambda: b"Thread,Time,Action\n", "not a jitalloc dump"),
        (lambda: b'{"segments": []}', "not a jitalloc dump"),
        (lambda: b"[" * 100_000, "nested too deeply"),
        (lambda: changed(format_version=2), "version is 2"),
        (lambda: changed(devices=[{"device": "0"}]), "devices.device has the wrong type"),
        (lambda: gzip.compress(b" " * 65 * MiB, 1), "64 MiB"),
    ],
)
def test_a_bad_file_gets_its_cause(jitalloc, command, make, cause):
    assert cause in jitalloc(command, "-", input=make(), status=2)


def test_every_command_has_examples(jitalloc):
    for command in [
        "ps",
        "top",
        "dump",
        "diff",
        "report",
        "metrics",
        "replay",
        "config",
        "fuzz",
        "run",
        "budget",
    ]:
        assert f"jitalloc {command}" in jitalloc(command, "--help").partition("Examples:")[2]
    assert "Exit codes" in jitalloc("--help")
