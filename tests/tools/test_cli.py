"""Runs the `jitalloc` command as a user would. Arguments: the command, then unittest's own."""

import gzip
import json
import os
import pty
import subprocess
import sys
import time
import unittest
from pathlib import Path

COMMAND = sys.argv.pop(1)
ROOT = Path(__file__).resolve().parents[2]
TRACE = ROOT / "examples/traces/train_fixed.csv.gz"
OUTSIDE_TRACES = sorted((ROOT.parent / "shared/traces/public").glob("*.csv.gz"))
HEADER = b"Thread,Time,Action,Pointer,Size,Stream\n"
SMALL = HEADER + b"1,0,allocate,0x100,3000000,0\n1,0,free,0x100,3000000,0\n"


def run(*words, stdin=b"", **env):
    return subprocess.run(
        [COMMAND, *map(str, words)],
        input=stdin,
        env=os.environ | env,
        capture_output=True,
    )


def count(trace):
    """Events and peak live bytes, worked out independently."""
    events = live = peak = 0
    for row in gzip.decompress(trace.read_bytes()).decode().splitlines()[1:]:
        _, _, action, _, size, _ = row.split(",")
        live += int(size) if action == "allocate" else -int(size)
        events, peak = events + 1, max(peak, live)
    return events, peak


class Replay(unittest.TestCase):
    def check_fits_five_percent_above_its_peak(self, trace):
        events, peak = count(trace)
        limit = int(peak * 1.05)
        report = json.loads(run("replay", trace, "--limit", limit, "--json").stdout)
        self.assertEqual((report["events"], report["peak_live_bytes"]), (events, peak))
        self.assertTrue(peak <= report["peak_physical_bytes"] <= limit)

    def test_shipped_trace(self):
        self.check_fits_five_percent_above_its_peak(TRACE)

    @unittest.skipUnless(OUTSIDE_TRACES, "there are no outside traces")
    def test_outside_traces(self):
        for trace in OUTSIDE_TRACES:
            with self.subTest(trace.name):
                self.check_fits_five_percent_above_its_peak(trace)

    def test_standard_input_plain_or_gzipped(self):
        for data in (SMALL, gzip.compress(SMALL)):
            done = run("replay", "-", "--json", stdin=data)
            self.assertEqual(json.loads(done.stdout)["peak_live_bytes"], 3000000)
            self.assertEqual(done.stderr, b"")

    def test_a_limit_that_is_too_low_names_the_line(self):
        by_option = run("replay", "-", "--limit", "2MiB", stdin=SMALL)
        by_setting = run("replay", "-", stdin=SMALL, JITALLOC_LIMIT="2MiB")
        for done in (by_option, by_setting):
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(b"standard input:2: out of memory", done.stderr)

    def test_bad_input_exits_with_2(self):
        for done, cause in [
            (
                run("replay", "-", stdin=SMALL + b"1,0,free,0x100,1,0\n"),
                b":4: 0x100 is freed",
            ),
            (run("replay", "-", "--limit", "lots", stdin=SMALL), b"--limit"),
            (run("replay"), b"TRACE"),
            (run("repaly"), b"repaly"),
        ]:
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)

    def test_a_long_run_shows_progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        words = [COMMAND, "replay", "-"]
        pipe = subprocess.PIPE
        with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=theirs) as process:
            os.close(theirs)
            process.stdin.write(SMALL * 5000)
            time.sleep(0.6)
            process.communicate(SMALL * 5000)
        self.assertIn(b" events", os.read(ours, 4096))
        os.close(ours)


class Config(unittest.TestCase):
    def test_shows_each_value_and_its_origin(self):
        shown = run("config", JITALLOC_LIMIT="8g").stdout.decode()
        self.assertRegex(shown, r"(?m)^limit +8 GiB +JITALLOC_LIMIT$")
        self.assertEqual(json.loads(run("config", "--json").stdout)["room"]["origin"], "default")

    def test_a_bad_setting_exits_with_2(self):
        done = run("config", JITALLOC_LIMIT="150%")
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"JITALLOC_LIMIT", done.stderr)


if __name__ == "__main__":
    unittest.main()
