#!/usr/bin/env python3
"""overview.txt and report.html."""

import csv
import os
import re
import time
import unittest
from html.parser import HTMLParser
from pathlib import Path

from harness import IS_SANITIZED, TraceTest, main, needs_fuse
from machine import EXAMPLES, MS, Machine
from recording import FUNCTIONS, KERNEL, Recording
from test_clocks import Network

CORPUS = Path(os.environ.get("CTFFS_CORPUS", Path(__file__).resolve().parents[3] / "shared/traces"))
TAGS = {
    *"html head meta style title body h1 h2 p section table tr th td pre code figure".split(),
    *"svg g rect path text tspan".split(),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.texts.append(text)


def pairs(durations, name="app:work", env=""):
    """Returns a trace of one thread, with a span of each of these milliseconds."""
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    begin, end = f"{quoted}_begin", f"{quoted}_end"
    recording, now = Recording({begin: "n", end: "n"}, "vpid vtid", env), 0
    for duration in durations:
        recording.add(now, begin, 5, 5, 0)
        now += duration * MS
        recording.add(now, end, 5, 5, 0)
    return recording


class FirstLook(TraceTest):
    def findings(self, trace, options="", **more):
        """Returns each paragraph on one line. Every path in them must open."""
        text = self.cat(trace, "overview.txt", options, **more)
        self.assertLessEqual(text.count("\n"), 60)
        self.assertNotRegex(text, "[\0-\t\v-\x1f\x7f-\x9f]")
        for path in re.findall(r"(?m)^  See (.*)", text):
            self.assertTrue(self.cat(trace, path, options, **more), path)
        return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")[:-1]]

    def finding(self, trace, words, options=""):
        found = [finding for finding in self.findings(trace, options) if words in finding]
        return found[0] if found else None

    def page(self, trace, **more):
        page = Page(self.cat(trace, "report.html", **more))
        self.assertLessEqual(set(page.tags), TAGS)
        self.assertFalse([name for name in page.attributes if re.match("on|src|.*href", name)])
        return page


class Overview(FirstLook):
    def test_a_real_trace_leads_with_its_slow_requests_and_leaves_out_the_tracer(self):
        findings = self.findings(EXAMPLES / "chain.tar.xz")
        self.assertRegex(
            findings[0], "^12,990 events in 1.14s on guest, .* 2026-12-30 05:35:21 UTC"
        )
        self.assertRegex(
            findings[1],
            "^demo:request usually takes 3.36ms, but the slowest of 20 took 106ms. [a-z ]* 40.3ms "
            "0ns client [^0-9]* of /data/journal.log for jbd2/vda-8, which waits for the disk",
        )
        self.assertIn("read written file 0 262,144 /data/journal.log See", " ".join(findings))
        self.assertNotRegex(" ".join(findings[1:]), "lttng|-ust|epoll|hrtimer|/kernel/")

    def test_heavy_loss_comes_first(self):
        recording = pairs([1] * 5 + [50])
        recording.end_packet()
        recording.add(100 * MS, "app:work_begin", 5, 5, 0)
        recording.end_packet(discarded=487)
        findings = self.findings(self.write(**recording.take_files()))
        self.assertRegex(findings[1], "^97% of the events were lost: the tracer discarded 487[.]")

    def test_switches_that_a_filter_dropped_come_first(self):
        kernel = Recording(KERNEL)
        for at, previous, following in ((0, 0, 1), (20, 1, 2), (50, 3, 1), (100, 1, 0)):
            kernel.switch(at * MS, previous, following)
        trace = self.write(**kernel.take_files())
        warning = "The switches contradict each other for 30% of the time"
        self.assertIn(warning, self.findings(trace)[1])
        for path in ("threads.tsv", "spans/running/names.tsv"):
            self.assertIn(warning, self.ctffs("cat", trace, path).stderr.decode())

    def test_only_a_span_far_above_its_median_stands_out(self):
        for durations, name, wanted in (
            ([2, 2, 2, 2, 10], "app:work", "2.00ms, but the slowest of 5 took 10.0ms."),
            ([2, 2, 2, 2, 9], "app:work", None),
            ([2, 2, 2, 90], "app:work", None),
            ([2, 2, 2, 2, 90], "app:wait_for_work", None),
            ([2, 2, 2, 2, 90], "waiter:work", "2.00ms, but the slowest of 5 took 90.0ms."),
            ([2, 2, 2, 2, 90], "lttng_ust_statedump:x", None),
        ):
            with self.subTest(name=name, durations=durations):
                self.assertEqual(
                    self.finding(self.write(**pairs(durations, name).take_files()), "usually"),
                    wanted
                    and f"{name} usually takes {wanted} "
                    f"See spans/paired/where/name={name}/slowest.txt",
                )

    def test_a_pair_of_the_kernel_is_no_finding(self):
        for domain, stands_out in (("kernel", False), ("ust", True)):
            files = pairs([2, 2, 2, 2, 90], "kvm", f'domain = "{domain}";').take_files()
            self.assertEqual(bool(self.finding(self.write(**files), "usually")), stands_out)

    def test_an_idle_call_is_not_slow_but_a_sync_is(self):
        machine = Machine({1: "server"})
        machine.run(1)
        machine.call("openat", -100, "/data/log", 0, ret=3)
        for duration in (2, 2, 2, 2, 40):
            for call, factor in (("epoll_wait", 100), ("fsync", 1)):
                machine.sleep(call, 3)
                machine.spend(duration * factor)
                machine.interrupt(1, "disk" if call == "fsync" else "timer")
                machine.run(1)
                machine.leave(call)
        findings = self.findings(self.write(**machine.take_files()))
        self.assertEqual(
            findings[1],
            "A sync of /data/log usually takes 2.00ms, but the slowest of 5 took 40.0ms. "
            "slow typical where the slow ones lose their time "
            "40.0ms 2.00ms server waits in fsync of /data/log for the disk "
            "See spans/io/where/name=sync/where/@file=%2Fdata%2Flog/why.txt",
        )
        self.assertNotIn("epoll", " ".join(findings[:-1]))

    def test_the_programs_and_files_of_two_hosts_stay_apart(self):
        files = {}
        for host, duration in (("left", 30), ("right", 10)):
            machine = Machine({1: "db", 2: "cron"}, env=f'hostname = "{host}";')
            machine.run(1)
            machine.call("openat", -100, "/data/table", 0, ret=3)
            machine.call("read", 3, ret=1000 * duration)
            machine.wake(2)
            machine.spend(duration)
            machine.run(2)
            files |= machine.take_files(f"{host}/")
        text = " ".join(self.findings(self.write(**files)))
        self.assertIn("30.0ms 1 db on left 10.0ms 1 db on right", text)
        self.assertIn("30,000 0 /data/table on left 10,000 0 /data/table on right", text)
        self.assertIn("cron on right See threads/where/host=left/where/comm=cron/why.txt", text)

    def test_cpu_time_waits_and_files_are_those_of_the_programs(self):
        names = {1: "db", 2: "worker", 3: "db-ust", 4: "lttng-consumerd", 5: "lttng-demo"}
        machine = Machine(names, processes={2: 1, 3: 1})
        for tid, duration, call in ((1, 10, "read"), (2, 30, "write"), (3, 5, "read")):
            machine.run(tid)
            if tid == 1:
                machine.call("openat", -100, "/data/table", 0, ret=3)
                machine.wake(2)
            machine.call(call, 3, ret=10000 * tid)
            machine.spend(duration)
        machine.run(4)
        machine.call("openat", -100, "/traces/channel0_0", 0, ret=3)
        machine.call("write", 3, ret=10**6)
        machine.spend(15)
        machine.run(5)
        machine.spend(20)
        machine.run(0)
        machine.spend(20)
        machine.run(1)
        self.assertEqual(
            self.findings(self.write(**machine.take_files()))[1:4],
            [
                "These threads were ready to run, but had to wait for a CPU. waited ran name "
                "10.0ms 30.0ms worker See threads/where/comm=worker/why.txt",
                "The CPUs were 80% busy. These processes ran the longest, apart from the tracer's "
                "own 20.0ms. CPU time threads name 40.0ms 2 db 20.0ms 1 lttng-demo See threads.txt",
                "These files moved the most bytes, apart from the tracer's own. read written file "
                "10,000 20,000 /data/table See spans/io/stats/@bytes/by/@file,name,@comm.txt",
            ],
        )

    def test_a_leak_is_a_finding(self):
        malloc, free = "lttng_ust_libc:malloc", "lttng_ust_libc:free"
        recording = Recording({malloc: "size ptr", free: "ptr"}, "vpid vtid")
        for n, size in enumerate((1000, 70, 234), 1):
            recording.add(n, malloc, 5, 5, size, 16 * n)
        recording.add(9, free, 5, 5, 32)
        self.assertIn(
            " 1,234 2 malloc See", self.finding(self.write(**recording.take_files()), "leak")
        )

    def test_bare_addresses_point_to_symbols(self):
        recording = Recording(FUNCTIONS, "vpid vtid")
        for n, name in enumerate(FUNCTIONS):
            recording.add(1500 * n, name, 5, 5, 0xABC)
        self.assertIn(
            " 1.50us 1 0xABC ", self.finding(self.write(**recording.take_files()), "symbols=")
        )

    def test_clocks_that_disagree(self):
        for offset, options, wanted in (
            (80 * MS, "", True),
            (80 * MS, "sync", False),
            (0, "", False),
        ):
            network = Network(a=(0, 0), b=(offset, 0))
            network.talk("a", "b")
            finding = self.finding(self.write(**network.files()), "clocks", options)
            self.assertEqual(
                "up to 79.9ms before it is sent. Mount with -o sync" in (finding or ""), wanted
            )
            self.assertEqual(bool(finding), wanted)

    def test_a_trace_that_says_little_gets_commands(self):
        self.assertIn(
            "The trace is empty", self.finding(self.write(pairs([]).metadata), "lttng start")
        )
        for tracer, durations, is_advised in (
            ("lttng-ust", [1], True),
            ("barectf", [1], False),
            ("barectf", [0], True),
        ):
            files = pairs(durations, env=f'tracer_name = "{tracer}";').take_files()
            self.assertEqual(bool(self.finding(self.write(**files), "enable-event -k")), is_advised)

    def test_many_findings_fit_on_one_screen(self):
        names = {tid: f"{tid:02}" + "x" * 200 for tid in range(1, 13)}
        machine = Machine(names)
        for tid in [*names] * 2:
            machine.run(tid, preempts=True)
            machine.call("openat", -100, f"/{tid}" + "/long name" * 20, 0, ret=3)
            machine.call("write", 3, ret=10**6)
            machine.spend(tid)
        files = machine.take_files("kernel/")
        for n in range(3):
            recording = pairs([2, 2, 2, 2, 900], f"app:{n}" + " word" * 20)
            recording.end_packet()
            recording.add(10**9, next(iter(recording.ids)), 5, 5, 0)
            recording.streams[0].sequence += 1
            recording.end_packet(discarded=5)
            files |= recording.take_files(f"{n}/")
        findings = self.findings(self.write(**files))
        for words in ("were lost", "are missing", "usually", "wait for a CPU", "most bytes"):
            self.assertIn(words, " ".join(findings))

    def test_a_listing_does_not_wait_for_a_long_pass_with_symbols(self):
        for classes, size, is_listed in (
            (FUNCTIONS, 64, True),
            (FUNCTIONS, 65, False),
            ({"e": "n"}, 65, True),
        ):
            trace = self.write(Recording(classes, "vpid vtid").metadata, s=b"")
            os.truncate(trace / "s", size << 20)
            names = self.ctffs("ls", trace, status=None).stdout.split()
            self.assertEqual(
                (b"overview.txt" in names, b"report.html" in names), (is_listed, False)
            )
            self.assertIn("0 events", self.cat(trace, "overview.txt", status=None))

    @needs_fuse
    def test_both_files_keep_up_with_a_followed_trace(self):
        trace = self.write(pairs([]).metadata)
        with self.mounted(trace, "follow") as point:
            self.assertIn("overview.txt", os.listdir(point))
            self.assertIn("still empty", (point / "overview.txt").read_text())
            (trace / "cpu0").write_bytes(pairs([2, 2, 2, 2, 90]).take_files()["cpu0"])
            for file in (point / "overview.txt", point / "report.html"):
                deadline = time.monotonic() + 60
                while "90.0ms" not in file.read_text() and time.monotonic() < deadline:
                    time.sleep(0.02)
                self.assertIn("the slowest of 5 took 90.0ms", file.read_text())


class Report(FirstLook):
    def test_it_has_the_findings_and_their_pictures(self):
        text = " ".join(self.page(EXAMPLES / "chain.tar.xz").texts)
        for words in (
            "the slowest of 20 took 106ms",
            "waits in fsync for jbd2/vda-8 94.6ms",
            "why/flame.svg on guest",
            "spans/running/timeline.svg on guest",
            "events/timeline.svg on guest",
        ):
            self.assertIn(words, text)

    def test_hostile_names_stay_text(self):
        for name in (
            "</title></svg><script>alert(1)</script>",
            '"><img src=x onerror=alert(1)><!--',
            "]]>&lt;</style>*[a]\\ ,%2F..'",
            "a\tb\x1b[31m\x9b\u00e9",
        ):
            with self.subTest(name):
                quoted = name.replace("\\", "\\\\").replace('"', '\\"')
                env = f'hostname = "{quoted}"; tracer_name = "{quoted}";'
                machine = Machine({1: name, 2: name + "2"}, env=env, work=f"app:{quoted}")
                machine.run(1)
                machine.call("openat", -100, f"/{name}", 0, ret=3)
                machine.call("write", 3, ret=5000)
                for duration in (2, 2, 2, 2, 90):
                    machine.request(1, 2, duration)
                trace = self.write(**machine.take_files())
                page = self.page(trace)
                shown = name if "\x1b" not in name else "a\\tb\\e[31m\\xc2\\x9b\u00e9"
                self.assertIn(shown, page.texts)
                self.assertIn(f"Overview of a trace on {shown}", page.texts)
                self.assertEqual(page.tags.count("figure"), 4)
                self.assertNotRegex("".join(page.texts), "[\t\x1b\x9b]")
                path = self.finding(trace, "usually").rpartition(" See ")[2]
                self.assertRegex(self.cat(trace, path), "^5 spans")


@unittest.skipUnless(CORPUS.is_dir(), "there is no corpus of public traces")
class Corpus(FirstLook):
    def test_both_files_open_for_every_readable_trace(self):
        traces = [(trace, 0) for trace in CORPUS.glob("recorded/*/trace")]
        for manifest in sorted(CORPUS.glob("MANIFEST*.tsv")):
            with manifest.open() as file:
                traces += [
                    (CORPUS / row["trace"], 0 if row["verdict"] == "valid" else None)
                    for row in csv.DictReader(file, delimiter="\t")
                    if row["verdict"] != "invalid"
                ]
        self.assertTrue(traces)
        for trace, status in traces[:: 5 if IS_SANITIZED else 1]:
            with self.subTest(trace):
                if status is None and self.ctffs("check", trace, status=None).returncode:
                    if not self.cat(trace, "events/classes.tsv", status=None):
                        continue
                first = self.findings(trace, status=status)[0]
                self.assertRegex(first, r"^[\d,]+ events?\b")
                self.assertIn(first.split()[0], " ".join(self.page(trace, status=status).texts))

    def test_topics_are_a_finding(self):
        finding = self.finding(CORPUS / "tracecompass/ros2", "Messages")
        self.assertIn(" 1,986 231us 45.4ms /topic_a ", finding)


main()
