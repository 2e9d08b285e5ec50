#!/usr/bin/env python3
"""What perfetto.json holds. tests/readers loads the same file into real viewers."""

import json
from collections import Counter, defaultdict
from decimal import Decimal

from harness import TraceTest, main, needs_fuse
from plain import bare, packet
from recording import Recording
from threaded import (
    KERNEL_KINDS,
    USER_CLASSES,
    USER_FRAME,
    kernel_files,
    kernel_trace,
    metadata_of,
    user_event,
)


def nanoseconds(microseconds):
    return int(microseconds * 1000)


def spans_of(events):
    """Returns the kind, name, start and duration of each complete or asynchronous span."""
    ends = {(event["cat"], event["id"]): event["ts"] for event in events if event["ph"] == "e"}
    return Counter(
        (
            event["cat"],
            event["name"],
            nanoseconds(event["ts"]),
            nanoseconds(
                event["dur"]
                if "dur" in event
                else ends.pop((event["cat"], event["id"])) - event["ts"]
            ),
        )
        for event in events
        if event["ph"] in "Xb"
    )


def track_names(events):
    """Returns the names of the process and of the thread of each track."""
    names = [event for event in events if event["ph"] == "M"]
    processes = {e["pid"]: e["args"]["name"] for e in names if e["name"] == "process_name"}
    return {
        (e["pid"], e["tid"]): (processes[e["pid"]], e["args"]["name"])
        for e in names
        if e["name"] == "thread_name"
    }


class Perfetto(TraceTest):
    def load(self, trace, selection="events"):
        """Returns the events, after checking that each track is named and properly nested."""
        text = self.ctffs("cat", trace, f"{selection}/perfetto.json").stdout.decode()
        events = json.loads(text, parse_float=Decimal)["traceEvents"]
        self.assertEqual({(e["pid"], e["tid"]) for e in events}, set(track_names(events)))
        open_ends = defaultdict(list)
        for event in sorted((e for e in events if "dur" in e), key=lambda e: (e["ts"], -e["dur"])):
            ends = open_ends[event["pid"], event["tid"]]
            while ends and ends[-1] <= event["ts"]:
                ends.pop()
            ends.append(event["ts"] + event["dur"])
            self.assertEqual(ends[-1], min(ends), event)
        return events

    def listed_spans(self, trace, kind):
        return Counter(
            (kind, row["name"], int(row["elapsed_ns"]), int(row["duration_ns"]))
            for row in self.table(trace, f"spans/{kind}/all.tsv")
        )

    def test_each_kind_has_the_spans_of_its_table(self):
        trace = kernel_trace(self, rounds=600)
        everything = Counter()
        for kind in KERNEL_KINDS:
            wanted = self.listed_spans(trace, kind)
            events = self.load(trace, f"spans/{kind}")
            self.assertTrue(wanted)
            self.assertEqual(spans_of(events), wanted)
            phases = {"b", "e", "M"} if kind in ("block", "wakeup") else {"X", "M"}
            self.assertEqual({event["ph"] for event in events}, phases)
            everything += wanted
        self.assertEqual(spans_of(self.load(trace)), everything)

    def test_tracks(self):
        events = self.load(kernel_trace(self))
        names = track_names(events)
        tracks = defaultdict(set)
        for event in events:
            tracks[event.get("cat")].add(names[event["pid"], event["tid"]])
        self.assertEqual(tracks["syscall"], {('w"0', 'w"0'), ('w"1', 'w"1')})
        self.assertEqual(tracks["running"], {("Running threads", f"CPU {n}") for n in (0, 1)})
        self.assertEqual(tracks["irq"], {("Interrupts", f"CPU {n}") for n in (0, 1)})
        self.assertEqual(tracks["softirq"], tracks["irq"])
        self.assertEqual(tracks["block"], {("block", "block")})
        self.assertEqual(
            tracks["event"], tracks["syscall"] | {("Idle threads", f"CPU {n}") for n in (0, 1)}
        )

    def test_a_selection_has_its_events_and_the_spans_that_end_at_them(self):
        selection = "events/by-time/+5us..+20us/where/name=syscall_*,@cpu=1"
        instant, span = (e for e in self.load(kernel_trace(self), selection) if e["ph"] != "M")
        common = {"pid": 101, "tid": 101}
        self.assertEqual(
            instant,
            {"name": "syscall_exit_read", "cat": "event", "ph": "i", "s": "t", **common}
            | {"ts": Decimal("11.018"), "args": {"ret": -11, "@cpu": 1}},
        )
        self.assertEqual(
            span,
            {"name": "read", "cat": "syscall", "ph": "X", "ts": Decimal("2.009"), **common}
            | {"dur": Decimal("9.009"), "args": {"begin": {"fd": 3}, "end": {"ret": -11}}},
        )

    def test_parts_hold_every_span_once(self):
        trace = kernel_trace(self)
        parts = [spans_of(self.load(trace, f"events/parts/{n}-of-3")) for n in (1, 2, 3)]
        self.assertEqual(sum(parts, Counter()), spans_of(self.load(trace)))

    def test_two_hosts_keep_their_threads_apart(self):
        files = {
            f"{host}/{name}": data
            for host in ("alpha", "beta")
            for name, data in kernel_files(2, host).items()
        }
        names = track_names(self.load(self.write(**files), "spans/syscall"))
        self.assertEqual(names[100, 100][0], 'w"0 on alpha')
        self.assertEqual(names[10_000_100, 10_000_100][0], 'w"0 on beta')

    def test_pairs_that_cross_are_asynchronous(self):
        steps = [
            ("func_entry", 16),
            ("load_begin",),
            ("func_exit", 16),
            ("save_begin",),
            ("load_end",),
            ("save_end",),
        ]
        events = [user_event(1000 * n, *step) for n, step in enumerate(steps)]
        trace = self.write(metadata_of(USER_FRAME, USER_CLASSES), stream=packet(events))
        wanted = self.listed_spans(trace, "paired")
        events = self.load(trace, "spans/paired")
        self.assertEqual(spans_of(events), wanted)
        self.assertEqual([e["name"] for e in events if e["ph"] == "X"], ["app:save"])
        self.assertEqual(spans_of(self.load(trace)), wanted + self.listed_spans(trace, "function"))

    def test_events_with_no_time_no_thread_and_bytes_that_are_not_text(self):
        trace = self.write(bare("string text;"), **{'a"\\\n': b'\xff"\x1b\0'})
        events = self.load(trace)
        self.assertEqual((events[0]["ts"], events[0]["args"]), (0, {"text": '\ufffd"\x1b'}))
        self.assertEqual(list(track_names(events).values()), [("Unknown threads", 'a"\\\n')])
        self.assertEqual(self.load(trace, "events/where/text=other"), [])

    @needs_fuse
    def test_a_mount_has_the_same_bytes_at_any_offset(self):
        trace = kernel_trace(self, rounds=600)
        with self.mounted(trace) as point:
            for name in ("events/perfetto.json", "spans/irq/perfetto.json", "events/all.parquet"):
                printed, path = self.ctffs("cat", trace, name).stdout, point / name
                with path.open("rb") as file:
                    file.seek(len(printed) // 2)
                    self.assertEqual(file.read(), printed[len(printed) // 2 :])
                self.assertEqual((path.stat().st_size, path.read_bytes()), (len(printed), printed))
                self.assertNotIn(path, path.parent.iterdir())

    @needs_fuse
    def test_the_names_of_many_threads_take_several_blocks(self):
        program, tids = Recording({"tick": ""}, "vtid"), range(1, 70000)
        for tid in tids:
            program.add(tid, "tick", tid)
        trace = self.write(**program.take_files())
        printed = self.ctffs("cat", trace, "events/perfetto.json").stdout
        names = [e for e in json.loads(printed)["traceEvents"] if e["name"] == "thread_name"]
        self.assertEqual([event["tid"] for event in names], list(tids))
        self.assertGreater(len(printed) - printed.index(b'{"name":"process_name"'), 8 << 20)
        for _ in ("from nothing", "from the cache"):
            with self.mounted(trace) as point:
                self.assertEqual((point / "events/perfetto.json").read_bytes(), printed)


main()
