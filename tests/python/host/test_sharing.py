"""Real PyTorch processes beside each other."""

import json
import subprocess
import sys
import uuid

import pytest
from conftest import COMMAND

pytest.importorskip("torch")

TAKES_TURNS = """
import sys, torch
for turn in sys.stdin:
    print(int(torch.ones(70 << 20, dtype=torch.uint8)[::4096].sum()), flush=True)
"""

ONE_RANK = """
import torch
torch.distributed.init_process_group("gloo")
total = torch.ones(1 << 20)
torch.distributed.all_reduce(total)
assert total[0] == 2
try:
    torch.empty(1 << 30)
except torch.OutOfMemoryError:
    pass
torch.distributed.destroy_process_group()
"""


def test_two_jobs_peak_at_70_percent_in_turn():
    name = f"test-{uuid.uuid4().hex[:12]}"
    words = [COMMAND, "run", "--budget", name, "--budget-limit", "100MiB", "--"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = [subprocess.Popen([*words, sys.executable, "-c", TAKES_TURNS], **pipes) for _ in "ab"]
    for job in jobs * 50:
        print(file=job.stdin, flush=True)
        assert job.stdout.readline() == f"{70 * 256}\n"
    for job in jobs:
        job.communicate()
        assert job.returncode == 0
    subprocess.run([COMMAND, "budget", "remove", name], check=True)


def test_each_rank_has_its_own_dump_and_trace(tmp_path, monkeypatch):
    (tmp_path / "rank.py").write_text(ONE_RANK)
    monkeypatch.setenv("JITALLOC_DUMP_FOLDER", str(tmp_path / "dumps"))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--standalone", "--local-addr", "127.0.0.1", "rank.py"]
    words = [COMMAND, "run", "--limit", "64MiB", "--record", "trace.csv", "--", *torchrun]
    subprocess.run(words, cwd=tmp_path, check=True, timeout=200)

    dumps = {json.loads(file.read_text())["rank"]: file for file in tmp_path.glob("dumps/*")}
    assert sorted(dumps) == [0, 1]
    for rank, file in dumps.items():
        assert f'rank="{rank}"' in subprocess.check_output([COMMAND, "metrics", file], text=True)
        assert ",4194304," in (tmp_path / f"trace.rank{rank}.csv").read_text()


@pytest.mark.parametrize("keep", [True, False])
def test_a_tag_sleeps_and_wakes(run_script, keep):
    script = f"""
        import torch, jitalloc
        with jitalloc.tag("weights", sleepable=True):
            weights = torch.arange(4 << 20)
        address = weights.data_ptr()
        assert jitalloc.sleep("weights", keep={keep}) >= 32 << 20
        torch.ones(48 << 20, dtype=torch.uint8)
        jitalloc.wake("weights")
        print(weights.data_ptr() == address, int(weights[-1]))
    """
    last = (4 << 20) - 1 if keep else 0
    assert run_script(script, JITALLOC_LIMIT="64MiB") == f"True {last}\n"
