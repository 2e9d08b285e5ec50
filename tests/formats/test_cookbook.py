#!/usr/bin/env python3
"""The examples that run on the cookbook's traces print what their pages show, and each answer of
the cookbook is what the simulation really did."""

import contextlib
import re
import shlex
import shutil
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from cookbook_traces import MS, write_all
from harness import CTFFS, TraceTest, main, needs_fuse
from plain import EPOCH_NS

DOC = Path(__file__).resolve().parents[2] / "doc"


def examples(page):
    """Yields the heading, the command and the output of each example."""
    pattern = r"^#+ ([^\n]*)|^```console\n(.*?)^```"
    heading = None
    for title, block in re.findall(pattern, (DOC / page).read_text(), re.M | re.S):
        heading = title or heading
        for command, output in re.findall(r"^\$ ((?:.*[\\|]\n)*.*\n)((?:[^$].*\n)*)", block, re.M):
            yield heading, command, output


def duration(ns):
    for unit, size in (("s", 10**9), ("ms", 10**6), ("us", 10**3)):
        if ns >= size:
            return f"{ns // size}.{ns * 1000 // size % 1000:03}{unit}"
    return f"{ns}ns"


def grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return sorted(groups.items(), key=lambda group: -sum(group[1]))


def statistics(pairs):
    """Returns the words of each row of a table of durations, greatest sum first."""
    rows = []
    for key, values in grouped(pairs):
        count, ordered = len(values), sorted(values)
        ranks = [ordered[-(-count * share // 100) - 1] for share in (50, 90, 99)]
        figures = [sum(values), ordered[0], sum(values) // count, *ranks, ordered[-1]]
        rows.append([key, str(count), *map(duration, figures)])
    return rows


def rows(text, header=1):
    return [line.split() for line in text.splitlines()[header:]]


def length(interval):
    return interval.end - interval.begin


class Cookbook(TraceTest):
    def replay(self, page):
        """Returns the outputs under each heading. The mounts last until the test ends."""
        for program in ("jq", "sqlite3"):
            if not shutil.which(program):
                self.skipTest(f"{program} is not installed")
        self.environment.update(PATH=f"{CTFFS.parent}:/usr/bin:/bin", LC_ALL="C")
        if self.execute("python3", "-c", "import pandas", status=None).returncode:
            self.skipTest("pandas is not installed")
        self.monday, self.tuesday, self.shop = write_all(self.scratch)
        self.enterContext(contextlib.chdir(self.scratch))
        outputs = defaultdict(list)
        for heading, command, shown in examples(page):
            if mount := re.fullmatch(r"ctffs (monday|shop) (\w+)(?: -o (.*))?\n", command):
                point = self.enterContext(self.mounted(mount[1], mount[3] or ""))
                Path(mount[2]).symlink_to(point)
                continue
            result = self.execute(
                "bash", "-c", f"exec 2>&1; {command}", status=None, stdin=subprocess.DEVNULL
            )
            self.assertEqual(result.stdout.decode(), shown, shlex.quote(command))
            outputs[heading].append(shown)
        return outputs

    @needs_fuse
    def test_the_page_of_answers(self):
        self.assertTrue(self.replay("answers.md"))

    @needs_fuse
    def test_the_page_of_selections(self):
        self.assertTrue(self.replay("selections.md"))

    @needs_fuse
    def test_the_page_of_spans(self):
        self.assertTrue(self.replay("spans.md"))

    @needs_fuse
    def test_every_recipe_has_the_right_answer(self):
        outputs = self.replay("cookbook.md")
        self.check_what_is_slow(outputs)
        self.check_who_used_the_cpu(outputs)
        self.check_waits_failures_and_leaks(outputs)
        self.check_changes_and_losses(outputs)
        self.check_other_tools(outputs)
        self.assertEqual(list(outputs), [], "these recipes have no check of their answer")
        drawn = Path("app/spans/function/flame.svg").read_text()
        self.assertEqual(drawn, (DOC / "flame.svg").read_text())

    def check_what_is_slow(self, outputs):
        calls = self.monday.calls
        [names] = outputs.pop("Which system calls take the time?")
        wanted = statistics((call.name, length(call)) for call in calls)
        self.assertEqual([row[:-2] for row in rows(names)], wanted)

        line, during = outputs.pop("What happened during the slowest call?")
        slowest = max(calls, key=length)
        self.assertIn(f"{duration(length(slowest))} fsync postgres[1077]", line)
        inside = sorted(
            (time, name)
            for time, cpu, name, _ in self.monday.events
            if cpu == 1 and slowest.begin <= time <= slowest.end
        )
        self.assertEqual(
            [(row[0], row[2]) for row in rows(during)],
            [(f"+{(time - self.monday.first) / 1e9:.9f}s", name) for time, name in inside],
        )

        [functions] = outputs.pop("Which functions take the time?")
        self.assertEqual(
            [(row[0], row[2]) for row in rows(functions)],
            [(name, duration(time)) for name, time in self.shop.self_times.most_common(3)],
        )
        [requests] = outputs.pop("Which requests are slow?")
        self.assertEqual(rows(requests), statistics(self.shop.requests))

    def check_who_used_the_cpu(self, outputs):
        runs, first = self.monday.runs, self.monday.first
        [threads] = outputs.pop("In the whole trace")
        busy = grouped((run.thread, length(run)) for run in runs if run.thread.tid)
        wanted = [[str(thread.tid), thread.comm, str(sum(times))] for thread, times in busy]
        self.assertEqual(rows(threads), wanted)

        [second] = outputs.pop("On one CPU, for half a second")
        begin, end = first + 1000 * MS, first + 1500 * MS
        inside = [run for run in runs if run.cpu == 0 and run.end >= begin and run.begin < end]
        self.assertEqual(rows(second), statistics((run.thread.comm, length(run)) for run in inside))

        [done] = outputs.pop("What did one thread do?")
        own = [run for run in runs if run.thread.tid == 1340]
        counts = Counter(
            name
            for time, cpu, name, _ in self.monday.events
            if cpu == 0 and any(run.begin < time <= run.end for run in own)
        )
        self.assertEqual({name: int(count) for name, count in rows(done)}, counts)

    def check_waits_failures_and_leaks(self, outputs):
        waits = self.monday.waits
        table, causes = outputs.pop("Why did this thread wait?")
        self.assertEqual(
            rows(table), statistics((wait.thread.comm, length(wait)) for wait in waits)
        )
        long_waits = sum(wait.thread.comm == "nginx" and length(wait) > MS for wait in waits)
        self.assertEqual(rows(causes), [["backup", str(long_waits)]])

        [failures] = outputs.pop("What failed?")
        failed = sum(call.ret == -2 for call in self.monday.calls)
        self.assertEqual(rows(failures), [["nginx", "openat", "/srv/icon.ico", str(failed)]])

        first_leaks, sizes = outputs.pop("What leaked?")
        pointers = [f"0x{pointer:X}" for _, _, pointer in sorted(self.shop.leaks)]
        self.assertEqual(re.findall(r"ptr = (\w+)", first_leaks), pointers[:2])
        self.assertEqual(sizes.split(), [str(len(pointers)), "size", "=", "6144"])

    def check_changes_and_losses(self, outputs):
        [changes] = outputs.pop("What changed?")
        before, after = (
            sum(length(call) for call in kernel.calls if call.name == "fsync")
            for kernel in (self.monday, self.tuesday)
        )
        wanted = [
            *map(duration, (before, after, after - before)),
            f"{100 * (after / before - 1):.1f}",
        ]
        self.assertEqual([rows(changes)[0][0], *rows(changes)[0][4:8]], ["fsync", *wanted])

        problem, events = outputs.pop("What happened around a loss?")
        begin, end = (divmod(EPOCH_NS + time, 10**9) for time in self.tuesday.loss)
        self.assertIn("12 events between {}.{:09} and {}.{:09}".format(*begin, *end), problem)
        self.assertRegex(events, rf"^\[22:13:21\.{begin[1]:09}\] .* syscall_exit_fsync")

    def check_other_tools(self, outputs):
        calls = self.monday.calls
        [greatest] = outputs.pop("In SQLite")
        reads = grouped((call.thread.comm, call.ret) for call in calls if call.name == "read")
        self.assertEqual(greatest.split(), sorted(f"{comm}|{max(sizes)}" for comm, sizes in reads))
        [opened] = outputs.pop("In pandas")
        files = Counter(call.argument for call in calls if call.name == "openat")
        self.assertEqual({name: int(count) for name, count in rows(opened)}, files)
        [written] = outputs.pop("In jq")
        self.assertEqual(int(written), sum(call.ret for call in calls if call.name == "write"))


if __name__ == "__main__":
    main()
