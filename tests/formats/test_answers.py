#!/usr/bin/env python3
"""columns/, count-by/, stats/, the files of spans, the pictures and `ctffs diff`."""

import csv
import io
import json
import math
import random
import re
import struct
import time
from collections import Counter, defaultdict
from xml.etree import ElementTree

from harness import IS_SANITIZED, TraceTest, main, needs_fuse
from plain import COUNTER, EPOCH_NS, bare, event, metadata, packet, ticks
from recording import ENTRY, EXIT, FUNCTIONS, KERNEL, Recording

STATISTICS = ["count", "sum", "min", "mean", "p50", "p90", "p99", "max"]
SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = "a;b <script>&\"'\n\t\x1b[31m\x9b=é"


def statistics(values):
    ordered, count = sorted(values), len(values)
    ranks = [ordered[-(-count * share // 100) - 1] for share in (50, 90, 99)]
    figures = [count, sum(values), ordered[0], sum(values) // count, *ranks, ordered[-1]]
    return dict(zip(STATISTICS, figures, strict=True))


def tooltips(picture):
    return [title.text for title in ElementTree.fromstring(picture).iter(f"{SVG}title")]


class Tables(TraceTest):
    def test_statistics_are_exact_in_every_group(self):
        draw = random.Random(1)
        rows = [
            (draw.randrange(40), draw.choice([-1, 1]) * draw.getrandbits(draw.randrange(1, 64)))
            for _ in range(60000)
        ]
        trace = self.write(bare("u8 k; s64 v;"), s=b"".join(struct.pack("<Bq", *r) for r in rows))
        groups = defaultdict(list)
        for key, value in rows:
            groups[key].append(value)
        wanted = [{"k": key, **statistics(values)} for key, values in groups.items()]
        wanted.sort(key=lambda row: -row["sum"])
        for threads in (1, 4):
            got = self.events(trace, "events/stats/v/by/k.jsonl", f"threads={threads},nocache")
            self.assertEqual(got, wanted)
        everything = statistics([value for _, value in rows])
        self.assertEqual(self.events(trace, "events/stats/v/summary.jsonl"), [everything])
        counts = sorted(Counter(key for key, _ in rows).items(), key=lambda row: (-row[1], row[0]))
        got = self.events(trace, "events/count-by/k.jsonl")
        self.assertEqual([(row["k"], row["count"]) for row in got], counts)
        top = re.findall(r"v = (-?\d+)", self.cat(trace, "events/stats/v/top.txt"))
        self.assertEqual(list(map(int, top)), sorted((row[1] for row in rows), reverse=True)[:100])

    def test_a_field_with_another_type_in_each_class(self):
        double = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; } v;"
        classes = metadata(u="u64 v;", s="s64 v;", d=double, t="string v;", none="u8 w;")
        values = [(1, "Q", 2**64 - 1)] * 2 + [(2, "q", -(2**63)), (4, "2s", b"7"), (5, "B", 1)]
        values += [(3, "d", real) for real in (0.5, math.nan)]
        events = [event(n, struct.pack("<" + f, v), c) for n, (c, f, v) in enumerate(values)]
        trace = self.write(classes, s=packet(events))
        [integers] = self.events(trace, "events/where/name!=d/stats/v/summary.jsonl")
        self.assertEqual(integers, statistics([2**64 - 1, 2**64 - 1, -(2**63)]))
        [mixed] = self.events(trace, "events/stats/v/summary.jsonl")
        self.assertEqual([mixed[name] for name in ("count", "p50", "max")], [4, 0.5, 2**64 - 1])
        self.assertEqual(
            self.cat(trace, "events/where/name=t/stats/v/summary.tsv").split("\n")[1],
            "0\t0" + "\t" * 6,
        )
        keys = [row["v"] for row in self.events(trace, "events/count-by/v.jsonl")]
        self.assertEqual(keys, [2**64 - 1, -(2**63), 0.5, "NaN", "7", None])

    def test_each_kind_of_value_in_each_format(self):
        fields = """integer { size = 64; align = 8; base = 16; } p; enum : u8 { A = 1 } e; u8 a[2];
            floating_point { exp_dig = 8; mant_dig = 24; align = 8; } f; string s;"""
        payload = struct.pack("<Q3Bf", 2**64 - 8, 1, 3, 4, 0.1) + b'=a,"\t\x1b\0'
        trace = self.write(metadata(x=fields, y="u8 n;"), s=packet([event(1500, payload)]))
        names = "@time,p,e,a,f,s,n"
        when, pointer = str(EPOCH_NS + 1500), "0xFFFFFFFFFFFFFFF8"
        for folder, more, escape in (("columns", [], "\x1b"), ("count-by", [1], "\\e")):
            path = f"events/{folder}/{names}"
            [row] = self.events(trace, f"{path}.jsonl")
            wanted = [int(when), pointer, "A", [3, 4], 0.1, '=a,"\t\x1b', None, *more]
            self.assertEqual(list(row.values()), wanted)
            cells = [when, pointer, "A", "[3,4]", "0.1"]
            rest = ["", *map(str, more)]
            [row] = self.table(trace, f"{path}.tsv")
            self.assertEqual(list(row.values()), [*cells, f'=a,"\\t{escape}', *rest])
            header, row = csv.reader(io.StringIO(self.cat(trace, f"{path}.csv")))
            self.assertEqual(header[:7], names.split(","))
            self.assertEqual(row, [*cells, f"'=a,\"\t{escape}", *rest])
            header, row = self.cat(trace, f"{path}.txt").splitlines()
            self.assertEqual(row.split()[:7], ["22:13:20.000001500", *cells[1:], '=a,"\\t\\e', "-"])
            self.assertEqual(len(header), len(row))

    def test_a_rate_is_in_time_order(self):
        times = [0, 1, 2500, 2600, 2700, 4000]
        trace = self.write(COUNTER, s=packet([event(100 + time, bytes(4)) for time in times]))
        got = self.cat(trace, "events/count-by/@elapsed:1us.tsv")
        self.assertEqual(got, "@elapsed:1us\tcount\n0\t2\n2000\t3\n4000\t1\n")

    def test_a_wrong_name_gets_its_reason(self):
        trace = self.write(COUNTER, s=ticks(1))
        reasons = {
            "count-by/nme.tsv": "`name`",
            "columns/n,,name.csv": "is missing",
            "columns/n,n.jsonl": "named twice",
            "stats/n,name/summary.tsv": "takes one field",
            "stats/n/by/@duration.tsv": "@duration",
            "count-by/" + ",".join(map(str, range(65))) + ".tsv": "at most 64 fields",
        }
        for path, reason in reasons.items():
            result = self.ctffs("cat", trace, f"events/{path}", status=1)
            self.assertIn(reason, result.stderr.decode())
            self.assertEqual(result.stdout, b"")
        self.assertIn("`name`", self.cat(trace, "events/count-by/nme/error.txt"))
        self.assertEqual(
            [self.ls(trace, f"events/{name}") for name in ("stats", "stats/n/by")], [[], []]
        )

    def test_the_limit_on_groups(self):
        trace = self.write(bare("u32 n;"), s=struct.pack("<1000001I", *range(1000001)))
        result = self.ctffs("cat", trace, "events/count-by/n.tsv", status=1, most_mib=160)
        self.assertIn(b"more than 1,000,000 groups", result.stderr)
        if not IS_SANITIZED:
            table = self.cat(trace, "events/where/n>0/stats/n/by/n.tsv", most_mib=200)
            self.assertEqual(table.count("\n"), 1000001)
            self.assertTrue(table.endswith("\n" + "\t".join("1" * 9) + "\n"))

    def test_the_limit_on_the_bytes_of_keys(self):
        stream = b"".join(b"%02d" % n + b"x" * 2**20 + b"\0" for n in range(48))
        trace = self.write(bare("string s;"), s=stream)
        result = self.ctffs("cat", trace, "events/count-by/s.tsv", status=1, most_mib=200)
        self.assertIn(b"more than 48 MiB", result.stderr)

    def test_values_that_outgrow_memory_go_to_a_temporary_file(self):
        stream = random.Random(2).randbytes(8 * 4300000)
        trace = self.write(bare("u64 v;"), s=stream)
        path, spool = "events/stats/v/summary", self.scratch / "spool"
        spool.mkdir()
        got = self.events(trace, f"{path}.jsonl", f"threads=2,spool={spool}", most_mib=112)
        self.assertEqual(got, [statistics(memoryview(stream).cast("Q").tolist())])
        self.assertEqual(list(spool.iterdir()), [])
        # With no place for the file, only the cache can give the answer, in any format.
        spool.rmdir()
        result = self.ctffs("cat", trace, f"{path}.tsv", "-o", f"nocache,spool={spool}", status=1)
        self.assertIn(b"need a temporary file", result.stderr)
        [row] = self.table(trace, f"{path}.tsv", f"spool={spool}")
        self.assertEqual(row["sum"], str(got[0]["sum"]))


class Pictures(TraceTest):
    def assert_tooltips_select_their_records(self, trace, path, count):
        found = [
            re.fullmatch(r"([\d,]+) events?: (.*)", text)
            for text in tooltips(self.cat(trace, path))
        ]
        self.assertEqual(sum(int(match[1].replace(",", "")) for match in found), count)
        for match in found[:: len(found) // 4 + 1]:
            lines = self.cat(trace, f"events/{match[2]}/all.txt").count("\n")
            self.assertEqual(f"{lines:,}", match[1], match[2])

    def test_a_tooltip_is_the_path_of_its_records(self):
        draw = random.Random(3)
        double = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }"
        rows = [
            (int(draw.lognormvariate(8, 3)) - 50, draw.randrange(90), draw.gauss(0, 1e-3), 5)
            for _ in range(500)
        ]
        events = [event(n * n, struct.pack("<qqdq", *row)) for n, row in enumerate(rows)]
        events.append(event(10**6, struct.pack("<qqdq", 1, 1, math.inf, 5)))
        trace = self.write(
            metadata(e=f"s64 wide; s64 even; {double} real; s64 one;"), s=packet(events)
        )
        for field, count in {
            "wide": 501,
            "even": 501,
            "real": 500,
            "one": 501,
            "@elapsed": 501,
        }.items():
            for picture in ("histogram.svg", "over-time.svg"):
                self.assert_tooltips_select_their_records(
                    trace, f"events/stats/{field}/{picture}", count
                )

    def test_a_picture_of_nothing_says_so(self):
        trace = self.write(bare("string s; u8 n;"), s=b"a\0\1")
        self.assertIn("as a number", self.cat(trace, "events/stats/s/histogram.svg"))
        self.assertIn("has a time", self.cat(trace, "events/stats/n/over-time.svg"))


class Spans(TraceTest):
    def record(self, reads=(1500, 20), writes=(300,)):
        recording, now = Recording(KERNEL), 100
        recording.add(now, "sched_switch", "idle", 0, HOSTILE, 7)
        for name, durations in (("read", reads), ("write", writes)):
            for duration in durations:
                recording.add(now + 100, f"syscall_entry_{name}", 3)
                now += 100 + duration
                recording.add(now, f"syscall_exit_{name}", duration)
        recording.add(now + 100, "syscall_entry_write", 4)
        return self.write(**recording.take_files())

    def test_each_file(self):
        trace = self.record()
        thread = "a;b <script>&\"'\\n\\t\\e[31m\\xc2\\x9b=é"
        lines = self.cat(trace, "spans/syscall/all.txt").splitlines()
        first = (
            f"[22:13:20.000000200]    1.500us read {thread}[7]: {{ fd = 3 }} -> {{ ret = 1500 }}"
        )
        self.assertEqual((len(lines), lines[0]), (3, first))
        window = f"{EPOCH_NS + 200}ns..{EPOCH_NS + 1701}ns"
        slowest = self.cat(trace, "spans/syscall/slowest.txt").splitlines()
        self.assertEqual(
            [line.split(", window")[0] for line in slowest], [first, lines[2], lines[1]]
        )
        self.assertEqual(slowest[0], f"{first}, window = {window}")
        values = [
            EPOCH_NS + 200,
            EPOCH_NS + 1700,
            1500,
            1500,
            100,
            "read",
            7,
            HOSTILE,
            0,
            0,
            0,
            window,
        ]
        row = self.events(trace, "spans/syscall/all.jsonl")[0]
        self.assertEqual(list(row.values()), [*values, {"fd": 3}, {"ret": 1500}, None])
        self.assertEqual(
            json.loads(self.table(trace, "spans/syscall/all.tsv")[0]["end"]), row["end"]
        )
        self.assertEqual(
            self.events(trace, "spans/syscall/names.jsonl"),
            [
                {
                    "name": name,
                    **statistics(times),
                    "lossy": 0,
                    "unfinished": left,
                    "running": sum(times),
                }
                for name, times, left in (("read", [1500, 20], 0), ("write", [300], 1))
            ],
        )
        self.assertEqual(
            self.cat(trace, "spans/syscall/unfinished.txt"),
            f"[22:13:20.000002320] unfinished write {thread}[7]: {{ fd = 4 }}\n",
        )
        frame = thread.replace(";", ":")
        self.assertEqual(
            self.cat(trace, "spans/syscall/folded.txt"), f"{frame};read 1520\n{frame};write 300\n"
        )
        frames = tooltips(self.cat(trace, "spans/syscall/flame.svg"))
        self.assertEqual(frames[1], "a;b <script>&\"'���[31m�=é: 1.820us, 100.00%")
        self.assertEqual(frames[2], "read: 1.520us, 83.52%; self 1.520us in 2 spans")

    def test_the_kinds_that_a_trace_has_and_lacks(self):
        trace = self.record()
        self.assertCountEqual(
            self.ls(trace, "spans"), "README between io running state syscall wakeup".split()
        )
        self.assertRegex(
            self.cat(trace, "spans/README"), r"(?s)syscall .* lacks.*-finstrument-functions"
        )
        refusal = self.ctffs("cat", trace, "spans/function/names.tsv", status=1).stderr
        self.assertIn(b"-finstrument-functions", refusal)
        self.assertIn("no span", self.cat(trace, "spans/wakeup/flame.svg"))

    def test_the_limit_on_frames(self):
        recording, now = Recording(FUNCTIONS, context="vtid"), 0
        for tower in range(1000):
            for name, levels in ((ENTRY, range(12)), (EXIT, range(11, -1, -1))):
                now += 10000 if tower == 7 else 1000
                for level in levels:
                    recording.add(now, name, 1, 100 * tower + level)
        trace = self.write(**recording.take_files())
        picture = self.cat(trace, "spans/function/flame.svg", most_mib=128)
        self.assertEqual(len(tooltips(picture)), 2 + 12)
        self.assertIn("Too thin to draw: 11,988 frames", picture)
        self.assertEqual(self.cat(trace, "spans/function/folded.txt").count("\n"), 12000)

    def test_diff(self):
        a, b = self.record(reads=(100, 100), writes=()), self.record(reads=(50,), writes=(70,))
        output = self.ctffs("diff", a, b, "spans/syscall/names.jsonl").stdout
        columns = "name count_a count_b sum_a sum_b sum_change sum_percent max_change".split()
        self.assertEqual(
            [[json.loads(line)[column] for column in columns] for line in output.splitlines()],
            [["read", 2, 1, 200, 50, -150, -75, -50], ["write", 0, 1, 0, 70, 70, None, None]],
        )
        classes = self.ctffs("diff", a, b, "events/classes.tsv").stdout.decode()
        self.assertIn("\nsyscall_exit_write\t0\t1\t1\t\n", classes)
        counter = self.write(COUNTER, s=ticks(1))
        everything = self.ctffs("diff", a, counter).stdout.decode()
        self.assertRegex(
            everything, r"(?s)^events/count-by/name.txt\n.*\ntick +0 +4 +4 .*syscall.*Only A"
        )
        for path in ("summary.txt", "events/all.tsv", "spans/syscall/folded.txt"):
            self.assertIn(b"no table with keys", self.ctffs("diff", a, b, path, status=1).stderr)
        refusal = self.ctffs("diff", a, counter, "events/count-by/fd.tsv", status=1).stderr
        self.assertIn(f"in {counter}: ".encode(), refusal)

    @needs_fuse
    def test_a_mount_gives_the_same_bytes(self):
        trace = self.record(reads=range(1, 6000))
        more = ["all.csv", "count-by/ret.txt", "columns/ret,@comm.txt", "stats/ret/over-time.svg"]
        with self.mounted(trace) as point:
            spans = point / "spans/syscall"
            for path in [
                *filter(lambda path: path.is_file(), spans.iterdir()),
                *(spans / name for name in more),
            ]:
                printed = self.ctffs("cat", trace, path.relative_to(point)).stdout
                with path.open("rb") as file:
                    file.seek(len(printed) * 2 // 3)
                    self.assertEqual(file.read(), printed[len(printed) * 2 // 3 :], path)
                self.assertEqual((path.stat().st_size, path.read_bytes()), (len(printed), printed))

    @needs_fuse
    def test_when_followed_rows_grow_and_tables_are_made_anew(self):
        whole = ticks(3)
        trace = self.write(COUNTER, s=whole[: len(whole) // 3])
        with self.mounted(trace, "follow") as point:
            rows, counts = point / "events/columns/n.txt", point / "events/count-by/name.tsv"
            with rows.open() as growing, counts.open() as snapshot:
                self.assertEqual(growing.read().split(), ["n", "0", "1", "2", "3"])
                with (trace / "s").open("ab") as stream:
                    stream.write(whole[len(whole) // 3 :])
                deadline = time.monotonic() + 60
                while counts.read_text() != "name\tcount\ntick\t12\n":
                    self.assertLess(time.monotonic(), deadline)
                    time.sleep(0.02)
                self.assertEqual(growing.read().split(), [str(n) for n in range(4, 12)])
                self.assertEqual(snapshot.read(), "name\tcount\ntick\t4\n")


if __name__ == "__main__":
    main()
