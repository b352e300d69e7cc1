"""Several processes on one shared budget."""

import os
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import BUILD

MiB = 1 << 20
SIMULATOR = BUILD / "lib/jitalloc/simulator"


@pytest.fixture
def name():
    name = f"test-{uuid.uuid4().hex[:12]}"
    yield name
    ledger_of(name).unlink(missing_ok=True)


@pytest.fixture
def member(start, jitalloc, name):
    jitalloc("budget", "create", name, "1GiB")
    return lambda **env: start(**{"JITALLOC_BUDGET": name, "JITALLOC_LIMIT": "2GiB"} | env)


@pytest.fixture
def held(jitalloc, name):
    def by_pid():
        (budget,) = jitalloc.json("budget", "show", name)
        return {member["pid"]: member["held_bytes"] for member in budget["members"]}

    return by_pid


def ledger_of(name):
    return Path(f"/dev/shm/jitalloc-budget-{os.geteuid()}-{name}")


def take(target, mebibytes):
    answer = target("allocate", mebibytes * MiB)
    assert answer.isdigit(), answer
    return answer


def refusal(target, mebibytes):
    answer = target("allocate", mebibytes * MiB)
    assert not answer.isdigit()
    return answer


def test_an_idle_cache_is_handed_over(member, held):
    pair = member(), member()
    for turn in range(20):
        pair[turn % 2]("free", take(pair[turn % 2], 700))
        assert 700 * MiB <= sum(held().values()) <= 1024 * MiB


def test_idle_objects_are_spilled_for_a_neighbour(member, name, jitalloc):
    jitalloc("budget", "resize", name, "64MiB")
    owner = member()
    owner("objects", 48)
    take(member(JITALLOC_HANDOVER_TIMEOUT="20s"), 48)
    assert jitalloc.json("dump", owner.pid)["objects"]["spills"] > 0


def test_a_refusal_names_who_holds_the_memory(member):
    holder = member()
    take(holder, 700)
    assert str(holder.pid) in refusal(member(), 700)


def test_scenario_15_only_the_greedy_job_is_refused(member, held):
    greedy, *modest = (member(JITALLOC_GUARANTEE="192MiB") for _ in range(4))
    for job in modest:
        job("free", take(job, 150))
    while greedy("allocate", 16 * MiB).isdigit():
        for job in modest:
            job("free", take(job, 150))
    assert held()[greedy.pid] == (1024 - 3 * 192) * MiB
    for job in modest:
        job("free", take(job, 150))
    greedy.process.kill()
    greedy.process.wait()
    take(modest[0], 1024 - 2 * 192)


def test_guarantees_cannot_pass_the_limit(member):
    take(member(JITALLOC_GUARANTEE="600MiB"), 1)
    assert "would guarantee" in refusal(member(JITALLOC_GUARANTEE="600MiB"), 1)


def test_the_limit_setting_is_a_ceiling(member):
    capped = member(JITALLOC_LIMIT="100MiB")
    take(capped, 100)
    refusal(capped, 2)


def test_scenario_22_a_child_leaves_its_parents_share_alone(member, held):
    parent = member()
    block = take(parent, 8)
    before = held()
    parent("fork")
    assert parent("free", block) == "0"
    parent("trim")
    assert held() == before
    assert parent("exit") == "0"
    assert held() == before


def test_a_child_does_not_keep_its_dead_parents_share(member, held):
    parent = member()
    take(parent, 700)
    child = int(parent("fork"))
    parent.process.kill()
    parent.process.wait()
    take(member(), 700)
    assert parent.pid not in held()
    os.kill(child, signal.SIGKILL)


def test_a_stopped_member_keeps_its_share_and_blocks_nobody(member):
    stopped, other = member(), member(JITALLOC_HANDOVER_TIMEOUT="200ms")
    stopped("free", take(stopped, 700))
    stopped.process.send_signal(signal.SIGSTOP)
    os.waitpid(stopped.pid, os.WUNTRACED)
    assert str(stopped.pid) in refusal(other, 700)
    stopped.process.send_signal(signal.SIGCONT)
    assert other("wait", 700 * MiB).isdigit()


def test_of_jobs_that_wait_on_each_other_one_is_refused(member):
    def job(target, block):
        answer = target("wait", 400 * MiB)
        target("free", block)
        return answer

    jobs = [member(), member()]
    with ThreadPoolExecutor() as threads:
        answers = sorted(threads.map(job, jobs, [take(target, 400) for target in jobs]))
    assert answers[0].isdigit() and "every job that holds memory" in answers[1]


def test_waiters_go_in_turn(member, jitalloc, name):
    def count_waiters():
        (budget,) = jitalloc.json("budget", "show", name)
        return sum(member["wanted_bytes"] != 0 for member in budget["members"])

    holder, first, second = member(), member(), member()
    block = take(holder, 700)
    with ThreadPoolExecutor() as threads:
        waits = []
        for target in first, second:
            waits.append(threads.submit(target, "wait", 700 * MiB))
            while count_waiters() < len(waits):
                time.sleep(0.01)
        holder("free", block)
        first("free", waits[0].result(timeout=20))
        assert waits[1].result(timeout=20).isdigit()


@pytest.mark.skipif(not SIMULATOR.exists(), reason="the build is host only")
def test_a_budget_follows_the_gpu_and_not_its_number(member, jitalloc, name):
    def sees(devices):
        return member(
            JITALLOC_BACKEND="cuda", LD_LIBRARY_PATH=SIMULATOR, CUDA_VISIBLE_DEVICES=devices
        )

    jitalloc("budget", "resize", name, "64MiB")
    take(sees("1,0"), 48)
    take(sees("0,1"), 48)
    refusal(sees("1"), 48)


@pytest.mark.parametrize(
    ("offset", "damage", "cause"),
    [(0, b"x", "corrupt"), (16, b"\x07", "another version"), (26, b"\x55", "corrupt")],
)
def test_a_damaged_ledger_is_a_clear_error(member, jitalloc, name, offset, damage, cause):
    early = member()
    block = take(early, 8)
    with ledger_of(name).open("r+b") as ledger:
        ledger.seek(offset)
        ledger.write(damage)
    assert cause in refusal(member(), 8)
    assert cause in refusal(early, 100)
    assert early("free", block) == "0"
    early.finish()
    jitalloc("budget", "remove", name)


def test_a_ledger_that_is_cut_short_kills_nobody(member, name):
    early = member()
    take(early, 8)
    os.truncate(ledger_of(name), 0)
    assert "corrupt" in refusal(early, 100)
    early.finish()


def test_the_command_manages_a_budget(member, jitalloc, name):
    assert ledger_of(name).stat().st_mode & 0o777 == 0o600
    assert "already" in jitalloc("budget", "create", name, "2GiB", status=2)
    job = member(RANK=3, WORLD_SIZE=4)
    take(job, 100)
    assert str(job.pid) in jitalloc("budget", "show", name)
    assert f'budget="{name}"' in jitalloc("metrics", job.pid)
    assert name in jitalloc("dump", job.pid)
    assert "members" in jitalloc("budget", "remove", name, status=2)
    jitalloc("budget", "resize", name, "128MiB")
    refusal(job, 100)
    job.finish()
    jitalloc("budget", "remove", name)
    jitalloc("budget", "show", name, status=3)
    assert "name" in jitalloc("budget", "create", "../up", "1GiB", status=2)
