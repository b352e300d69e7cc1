"""Shows that the harness can fail, and repeats. Arguments: the command and the saboteur."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMMAND, SABOTEUR = sys.argv.pop(1), sys.argv.pop(1)
ROOT = Path(__file__).resolve().parents[2]
CROSSED = "promise thread=0 stream=2\npromise thread=1 stream=3\n"


class Harness(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def fuzz(self, *words, broken=False):
        env = os.environ | ({"LD_PRELOAD": SABOTEUR} if broken else {})
        command = [COMMAND, "fuzz", *map(str, words)]
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)

    def replay(self, text, broken=False):
        (self.folder / "program.txt").write_text(text)
        return self.fuzz("--replay", "program.txt", broken=broken)

    def test_a_finding_is_shrunk_and_replays(self):
        found = self.fuzz("--seed", 1, "--threads", 1, "--features", "streams", broken=True)
        self.assertEqual(found.returncode, 1)
        seed = re.search(r"seed (\d+) found", found.stdout)[1]
        saved = (self.folder / f"jitalloc-fuzz-{seed}.txt").read_text()
        self.assertLess(len(saved.splitlines()), 12)
        self.assertIn("lend", saved)
        self.assertEqual(self.replay(saved, broken=True).returncode, 1)
        self.assertEqual(self.replay(saved).returncode, 0)

    def test_a_hang_shows_who_holds_what(self):
        hung = self.replay("on simulated threads=2\n" + CROSSED, broken=True)
        self.assertEqual(hung.returncode, 1)
        self.assertRegex(hung.stderr, r"thread 0 awaits (left|right), which thread 1 holds")
        self.assertRegex(hung.stderr, r"thread 1 awaits (left|right), which thread 0 holds")

    def test_the_scheduler_finds_a_deadlock_with_some_seeds_only(self):
        programs = [f"on simulated threads=2 schedule={n}\n{CROSSED * 4}" for n in range(1, 41)]
        runs = [self.replay(program, broken=True) for program in programs]
        self.assertEqual({run.returncode for run in runs}, {0, 1})
        self.assertIn("every thread waits for another", "".join(run.stderr for run in runs))

    def test_a_seed_repeats_exactly(self):
        def digest(seed):
            return self.fuzz("--deterministic", "--programs", 60, "--seed", seed).stdout.split()[-1]

        self.assertEqual(digest(5), digest(5))
        self.assertNotEqual(digest(5), digest(6))

    def test_bad_input_names_its_cause(self):
        for run, cause in [
            (self.replay("on host\n\nalocate slot=1\n"), 'line 3: "alocate" is not an operation'),
            (self.replay("free slot=999\n"), "up to 255"),
            (self.fuzz("--features", "graph"), "graphs"),
            (self.fuzz("--limit", "lots"), "512MiB"),
        ]:
            self.assertEqual(run.returncode, 2)
            self.assertIn(cause, run.stderr)

    def test_every_planted_bug_still_fits_the_source(self):
        subprocess.run([ROOT / "tools/fuzz/plant.py", "--check"], check=True)


unittest.main()
