#!/usr/bin/env python3
"""by-time/ and where/, and the tables and picture of a selection."""

import csv
import io
import json
import os
import struct
from xml.etree import ElementTree

from harness import TraceTest, main, needs_fuse
from plain import COUNTER, EPOCH_NS, declare, event, metadata, packet, tick, ticks

CALLS = metadata(
    syscall_open="s64 ret; u64 addr; string comm;"
    " enum : u8 { RUNNING, SLEEPING } state; struct { u8 fd; } file;",
    syscall_close="s64 ret; floating_point { exp_dig = 11; mant_dig = 53; align = 8; } load;",
    other="u8 name;",
)
ROWS = [
    struct.pack("<qQ", -(2**63), 2**64 - 1) + b"a b\0\0\3",
    struct.pack("<qQ", 2**63 - 1, 2**64 - 2) + b"a/c\0\1\x09",
    struct.pack("<qQ", 0, 0x40472B) + b"sh\0\7\x0a",
    struct.pack("<qd", -1, 0.5),
    b"\5",
]
CALL_STREAM = packet([event(10**9 * i, row, max(1, i - 1)) for i, row in enumerate(ROWS)])

HOSTILE = [
    "say \"hi\", 'you'",
    "<script>alert(1)</script>&",
    "=cmd|' /C calc'!A0",
    "$(touch pwned)`touch pwned`",
    "../../x",
    "two\nlines\r\t\\",
    "bad \udcff\udcc3 bytes",
    "-1",
    "100%",
    "]]>\x01\uffff",
    "x" * 300,
    "x" * 301,
    ".",
    "é" * 200,
]


def hostile_files():
    raw = [os.fsencode(text) for text in HOSTILE]
    classes = "".join(
        declare(i + 1, "".join(f"\\{byte:03o}" for byte in name), "string s; u8 n;")
        for i, name in enumerate(raw)
    )
    return {
        "metadata": metadata() + classes,
        "<b>$(x)\n'%\udcff": packet(
            [event(i, text + b"\0\1", i + 1) for i, text in enumerate(raw)]
        ),
    }


def cleaned(text):
    return os.fsencode(text).decode(errors="replace")


class Selections(TraceTest):
    def chosen(self, path, options=""):
        """The seconds, which are also the numbers, of the events that a selection holds."""
        self.trace = getattr(self, "trace", None) or self.write(CALLS, s=CALL_STREAM)
        return [
            (e["time_ns"] - EPOCH_NS) // 10**9
            for e in self.events(self.trace, f"events/{path}/all.jsonl", options)
        ]

    def test_expressions(self):
        for expression, wanted in {
            "ret<0": [0, 3],
            "ret==0": [2],
            "ret!=0": [0, 1, 3],
            "!(ret=0)": [0, 1, 3, 4],
            "ret>=-1&&ret<=0": [2, 3],
            f"ret={-(2**63)}": [0],
            f"ret>{2**63 - 2}": [1],
            f"addr={2**64 - 1}": [0],
            f"addr<{2**64 - 1}": [1, 2],
            "addr>-1": [0, 1, 2],
            f"ret<{2**64}": [0, 1, 2, 3],
            "addr=0x40472b": [2],
            "file.fd=3..9": [0, 1],
            "name=syscall_*,ret<0": [0, 3],
            'comm="a b"': [0],
            "comm=a%2Fc": [1],
            "comm=a*": [0, 1],
            "state=RUNNING": [0],
            "state=7": [2],
            "load<0.75": [3],
            "ret>-0.5": [1, 2],
            "payload.name=5": [4],
            "stream=s": [0, 1, 2, 3, 4],
            "ret=0||ret=-1&&load=1": [2],
            "(ret=0 || ret=-1) && load=0.5": [3],
            "file.fd={3,10}": [0, 2],
            "file.fd=3,9,ret>0": [1],
            "file.fd!=3,10": [1],
            "state=RUNNING,SLEEPING": [0, 1],
            "file.fd&0x8": [1, 2],
            "ret=-EPERM": [3],
            "@elapsed>1.5s,@elapsed<=3s": [2, 3],
        }.items():
            self.assertEqual(self.chosen(f"where/{expression}"), wanted, expression)

    def test_times(self):
        self.environment["TZ"] = "EST5"
        for interval, wanted in {
            "+1s..+3s": [1, 2],
            "..+1000ms": [0],
            "-1s..": [3, 4],
            "+1.5s..-500000us": [2, 3],
            "17:13:21..[17:13:22.000000001]": [1, 2],
            "2023-11-14T22:13:23Z..": [3, 4],
            "..2023-11-14T23:13:21+01:00": [0],
            "2023-11-14 17:13:24..": [4],
            "1700000002..1700000002.5": [2],
            f"{EPOCH_NS + 1}ns..+1m": [1, 2, 3, 4],
            "+1h..": [],
            "17:13:21,2s": [1, 2],
            "+2s~1s": [1, 2],
            "-1s~1ns": [3],
        }.items():
            self.assertEqual(self.chosen(f"by-time/{interval}"), wanted, interval)
        self.assertEqual(self.chosen("by-time/22:13:23..", "clock=utc"), [3, 4])

    def test_they_nest_in_any_order(self):
        self.assertEqual(
            self.chosen("where/ret<1/by-time/+1s../where/name=*open/by-time/..+9s"), [2]
        )
        self.assertEqual(
            self.ls(self.trace, "events/by-time/+3s../by-class"), ["other.txt", "syscall_close.txt"]
        )
        self.assertEqual(self.cat(self.trace, "events/by-time/+3s../by-class/syscall_open.txt"), "")
        self.assertEqual(self.ls(self.trace, "events/where"), [])

    def test_a_delta_is_from_the_line_before_in_the_same_file(self):
        lines = self.cat(
            self.write(CALLS, s=CALL_STREAM), "events/where/ret<0/all.txt"
        ).splitlines()
        self.assertEqual([line.split()[1] for line in lines], ["(+?.?????????)", "(+3.000000000)"])

    def test_a_name_that_makes_no_sense_says_why(self):
        trace = self.write(CALLS, s=CALL_STREAM)
        for path, reason in {
            "where/rte<0": r"rte<0\n\^\n.*`ret`",
            "where/ret<": r"\n    \^\n",
            "where/(ret=1": r"`\)`",
            "where/ret=abc": "number",
            "where/banana=1": "has a field `banana`\n",
            "where/@tdi=1": "nearest name is `@tid`",
            "where/@duration>1ms": "events have no field `@duration`; they have .* @tid",
            "where/comm&1": "not an integer",
            "by-time/+1s,5": "length with a unit",
            "parts/0-of-2": "K from 1 to N",
            "parts/1-of-1000001": "at most 1000000",
            "by-time/soon": r"FROM\.\.TO",
            "by-time/+1s..soon": r"\n     \^\n.*19:34",
        }.items():
            self.assertEqual(self.ls(trace, f"events/{path}"), ["error.txt"])
            self.assertRegex(self.cat(trace, f"events/{path}/error.txt"), reason)
            self.assertRegex(
                self.ctffs("cat", trace, f"events/{path}/all.csv", status=1).stderr.decode(), reason
            )

    def test_a_selection_that_misleads_has_a_hint(self):
        trace = self.write(CALLS, s=CALL_STREAM)
        for path, hint in {
            "by-time/22:13:22.5..+1ms": (
                r"(?s)backwards.*22:13:20\.0+ to 22:13:24.*`22:13:22\.5,1ms`"
            ),
            "by-time/+2s..+1s": r"`\+1s\.\.\+2s`",
            f"by-time/{EPOCH_NS + 5}..": rf"(?s)after the last.*`{EPOCH_NS + 5}ns\.\.`",
            f"by-time/..{EPOCH_NS + 5}": rf"`\.\.{EPOCH_NS + 5}ns`",
            "by-time/100ms..200ms": r"(?s)before the first.*`\+100ms\.\.\+200ms`",
            "by-time/2..": r"`\+2s\.\.`",
            "by-time/1s~5ms": r"`\+1s~5ms`",
            "by-time/+9s../where/ret<0": "after the last",
            "where/name=syscall_opne": "nearest class is `syscall_open`",
            "where/name!=*read": r"No event class matches `\*read`\.",
            "where/name=5": r"`payload\.name=5`",
            "where/state=RUNING": "nearest label is `RUNNING`",
            "where/stream=t": "No stream",
            "where/@tid=1": "record sched_switch",
            "where/@cpu=1": "No event class of this trace has `@cpu`",
        }.items():
            self.assertIn("hint.txt", self.ls(trace, f"events/{path}"), path)
            self.assertRegex(self.cat(trace, f"events/{path}/hint.txt"), hint)
        for path in ("by-time/+1.2s..+1.4s", "by-time/0..", "where/comm=zsh", "where/state=9"):
            self.assertNotIn("hint.txt", self.ls(trace, f"events/{path}"), path)

    def test_the_longest_expression(self):
        trace, nested = self.write(CALLS, s=CALL_STREAM), "(" * 2045 + "ret=-1" + ")" * 2045
        self.assertEqual(
            len(self.events(trace, f"events/where/{nested}/all.jsonl", most_mib=64)), 1
        )
        result = self.ctffs("cat", trace, f"events/where/!{nested}/all.txt", status=1)
        self.assertIn(b"limit of 4096 bytes", result.stderr)

    def test_tables(self):
        trace = self.write(CALLS, s=CALL_STREAM)
        self.assertEqual(
            self.table(trace, "events/by-class/syscall_open.tsv")[1],
            {
                "time_ns": str(EPOCH_NS + 10**9),
                "elapsed_ns": "1000000000",
                "time": "2023-11-14T22:13:21.000000000Z",
                "name": "syscall_open",
                "stream": "s",
                "packet": "0",
                "offset": "87",
                "ret": str(2**63 - 1),
                "addr": str(2**64 - 2),
                "comm": "a/c",
                "state": "SLEEPING",
                "file.fd": "9",
            },
        )
        self.assertEqual(self.table(trace, "events/by-class/other.tsv")[0]["payload.name"], "5")
        mixed = list(csv.DictReader(io.StringIO(self.cat(trace, "events/all.csv"), newline="")))
        self.assertEqual(json.loads(mixed[3]["payload"]), {"ret": -1, "load": 0.5})
        self.assertEqual(
            [
                (row["name"], row["events"], row["fields"])
                for row in self.table(trace, "events/where/ret<1/classes.tsv")
            ],
            [
                ("syscall_open", "2", "ret,addr,comm,state,file.fd"),
                ("syscall_close", "1", "ret,load"),
            ],
        )

    def test_text_stays_text(self):
        trace = self.write(**hostile_files())
        self.assertEqual(
            [(e["name"], e["payload"]["s"]) for e in self.events(trace)],
            [(cleaned(text),) * 2 for text in HOSTILE],
        )
        self.assertEqual(self.cat(trace).count("\n"), len(HOSTILE))
        names = self.ls(trace, "events/by-class")
        self.assertEqual(len(set(names)), len(HOSTILE))
        self.assertIn("..%2F..%2Fx.txt", names)
        cells = [
            next(
                csv.DictReader(
                    io.StringIO(self.cat(trace, f"events/by-class/{name[:-4]}.csv"), newline="")
                )
            )["s"]
            for name in names
        ]
        self.assertCountEqual(
            map(cleaned, cells),
            [("'" if text[0] in "=-" else "") + cleaned(text) for text in HOSTILE],
        )
        self.assertEqual(
            self.table(trace, "events/by-class/two%0Alines%0D%09\\.tsv")[0]["s"],
            r"two\nlines\r\t\\",
        )
        picture = ElementTree.fromstring(self.ctffs("cat", trace, "events/timeline.svg").stdout)
        self.assertFalse([element for element in picture.iter() if element.tag.endswith("script")])

    @needs_fuse
    def test_each_command_of_the_readme_works(self):
        hostile = hostile_files()
        traces = [
            self.write(COUNTER, s=ticks(2)),
            self.write(CALLS, s=CALL_STREAM),
            self.write(COUNTER),
        ]
        for i in (0, 3, 5, 6, 10):
            stream = packet([event(0, b"x\0\1", i + 1)])
            traces.append(self.write(hostile["metadata"], s=stream))
        for trace in traces:
            with self.mounted(trace) as point:
                commands = [
                    line[4:]
                    for line in (point / "README").read_bytes().split(b"\n")
                    if line.startswith(b"  $ ")
                ]
                self.assertGreaterEqual(len(commands), 10 if (trace / "s").exists() else 2)
                for command in commands:
                    result = self.execute("sh", "-c", command, cwd=point)
                    self.assertEqual((bool(result.stdout), result.stderr), (True, b""), command)

    @needs_fuse
    def test_hostile_names_open_in_a_mount(self):
        self.assert_mount_agrees(self.write(**hostile_files()))

    def test_a_tooltip_gives_the_path_of_its_bar(self):
        trace = self.write(COUNTER, s=ticks(50))
        tips = [
            e.text
            for e in ElementTree.fromstring(self.cat(trace, "events/timeline.svg")).iter()
            if e.tag.endswith("title") and "by-time/" in e.text
        ]
        paths = sorted({word for tip in tips for word in tip.split() if "by-time/" in word})
        found = self.ctffs(
            "cat", trace, *(f"events/{path[path.index('by-time') :]}/all.jsonl" for path in paths)
        ).stdout
        self.assertEqual(
            sorted(json.loads(line)["payload"]["n"] for line in found.splitlines()),
            list(range(200)),
        )

    def test_the_timeline_stays_small(self):
        crowd = {
            f"s{i}": packet([tick(n) for n in range(i % 7, 2000, 7)], discarded=i)
            for i in range(500)
        }
        for streams in (crowd, {"s": packet([tick(0)])}, {}):
            picture = self.cat(self.write(COUNTER, **streams), "events/timeline.svg")
            self.assertLess(len(picture), 10**6)
            self.assertTrue(ElementTree.fromstring(picture).tag.endswith("svg"))


main()
