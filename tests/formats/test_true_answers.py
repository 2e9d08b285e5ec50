#!/usr/bin/env python3
"""Questions about threads whose true answers are known.

The recordings are from Linux 6.1 and LTTng 2.13. In recorded/, schedstat.tsv is what the traced
program read from /proc/TID/schedstat, and requests.tsv has the delays that it planted. The "blind"
traces hold the true tid of each event in the context `xti`, a name that ctffs does not know.
"""

import csv
import re
import struct
from collections import Counter
from pathlib import Path

from harness import TraceTest, main
from plain import TYPES, declare
from recording import KERNEL, Recording, columns

RECORDED = Path(__file__).parent / "recorded"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MS = 10**6
CHAINS = {
    "preempted": "client:read;server;[runnable]",
    "server_sleep": "client:read;server:clock_nanosleep;[timer]",
    "lock_sleep": "client:read;server:futex;flusher:clock_nanosleep;[timer]",
    "lock_fsync": "client:read;server:futex;flusher:fsync;",
    "lock_backend": "client:read;server:futex;flusher:read;backend:clock_nanosleep;[timer]",
    "lock_cpu": "client:read;server:futex;indexer;[running]",
}


def recording_of(name):
    own = RECORDED / f"{name}.tar.xz"
    return own if own.exists() else EXAMPLES / own.name


def truths(table, *traces):
    with (RECORDED / f"{table}.tsv").open() as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["trace"] in traces]


class Recordings(TraceTest):
    def rows(self, name, path):
        return self.table(recording_of(name), path)

    def window_until(self, name, cycles):
        path = "traces/chain/kernel/metadata.txt" if name == "chain" else "metadata.txt"
        offset = re.search(r"offset = (\d+);", self.cat(recording_of(name), path))[1]
        return f"by-time/..{int(offset) + int(cycles)}ns"

    def test_times_and_runs_are_those_of_schedstat(self):
        """The kernel moves the time of a wake-up between the two figures, but keeps their sum."""
        checked = 0
        for truth in truths("schedstat", "chain", "cpu"):
            if truth["comm"] == "client":  # It began before the trace.
                continue
            with self.subTest(truth):
                name, window = truth["trace"], self.window_until(truth["trace"], truth["at_ns"])
                own = f"where/tid={truth['tid']}/where/comm={truth['comm']}"
                (thread,) = self.rows(name, f"threads/{window}/{own}/all.tsv")
                runs = f"spans/running/{window}/where/@thread={thread['thread']}/all.tsv"
                cpu, wait = int(truth["cpu_ns"]), int(truth["runqueue_wait_ns"])
                self.assertEqual(len(self.rows(name, runs)), int(truth["slices"]))
                self.assertAlmostEqual(int(thread["cpu_ns"]), cpu, delta=6 * MS)
                self.assertAlmostEqual(
                    int(thread["cpu_ns"]) + int(thread["runnable_ns"]), cpu + wait, delta=6 * MS
                )
                checked += 1
        self.assertEqual(checked, 18)

    def test_a_preempted_thread_waits_for_a_cpu(self):
        (thread,) = self.rows("cpu", "threads/where/comm=busy-nice10/all.tsv")
        self.assertAlmostEqual(int(thread["runnable_ns"]), 217_729_093, delta=MS // 10)

    def test_three_threads_hold_one_tid(self):
        threads = self.rows("cpu", "threads/where/tid=363/all.tsv")
        self.assertEqual(
            sorted((thread["comm"], thread["pid"]) for thread in threads),
            [("reuse-first", "363"), ("reuse-second", "363"), ("reuse-thread", "349")],
        )

    def test_lost_time_is_charged_to_nobody(self):
        threads = {row["tid"]: row for row in self.rows("chain-lossy", "threads.tsv")}
        self.assertGreater(int(threads["382"]["cpu_ns"]), 0)
        for truth in truths("schedstat", "chain-lossy"):
            charged = int(threads.get(truth["tid"], {}).get("cpu_ns", 0))
            self.assertLess(charged, int(truth["cpu_ns"]) + 6 * MS, truth)

    def test_who_woke_the_server(self):
        sleeps = "spans/state/where/@comm=server/where/name=sleeping"
        self.assertEqual(
            Counter(columns(self, recording_of("chain"), sleeps, "@cause,@waker_comm")),
            {
                ("thread", "client"): 21,
                ("thread", "flusher"): 5,
                ("thread", "indexer"): 1,
                ("timer", None): 1,
            },
        )

    def test_a_window_of_10_ms_has_10_ms_of_each_cpu(self):
        for window in ("by-time/+100ms..+110ms", "by-time/+500ms..+510ms"):
            threads = self.rows("cpu", f"threads/{window}/all.tsv")
            self.assertEqual(sum(int(thread["cpu_ns"]) for thread in threads), 2 * 10 * MS)
            runs = self.rows("cpu", f"spans/running/{window}/stats/@duration/by/@cpu.tsv")
            self.assertEqual([int(cpu["sum"]) for cpu in runs], [10 * MS, 10 * MS])

    def test_every_event_has_its_thread(self):
        events = columns(self, recording_of("cpu-blind"), "events", "@tid,xti")
        self.assertGreater(len(events), 5000)
        self.assertEqual({pair for pair in events if pair[0] != pair[1]}, set())

    def test_most_events_have_their_thread_despite_losses(self):
        """Two of them follow a lost switch within their packet, where there was room for them."""
        exec_takes_over_tid = (414, 413)
        events = columns(self, recording_of("cpu-lossy-blind"), "events", "@tid,xti")
        known = [pair for pair in events if pair[0] is not None and pair != exec_takes_over_tid]
        self.assertGreater(len(known), 0.7 * len(events))
        self.assertEqual({pair for pair in known if pair[0] != pair[1]}, set())

    def test_why_finds_each_planted_delay(self):
        requests = truths("requests", "chain", "chain-pidns")
        self.assertEqual(len(requests), 16)
        for request in requests:
            path = f"spans/paired/where/name=demo:request/where/id={request['id']}/why.tsv"
            chain = self.rows(request["trace"], path)[0]["chain"]
            self.assertTrue(chain.startswith(CHAINS[request["cause"]]), (request, chain))

    def test_threads_are_a_table_like_any_other(self):
        times = [
            int(row["cpu_ns"]) for row in self.rows("cpu", "threads.tsv") if row["comm"] == "lttng"
        ]
        (summary,) = self.rows("cpu", "threads/where/comm=lttng/stats/cpu_ns/summary.tsv")
        self.assertEqual(
            [int(summary[column]) for column in ("count", "sum", "min", "max")],
            [2, sum(times), min(times), max(times)],
        )
        parquet = self.ctffs("cat", recording_of("cpu"), "threads/all.parquet").stdout
        footer = parquet[-8 - struct.unpack("<I", parquet[-8:-4])[0] :]
        self.assertEqual((parquet[:4], parquet[-4:]), (b"PAR1", b"PAR1"))
        for column in self.rows("cpu", "threads.tsv")[0]:
            self.assertIn(column.encode(), footer)


class MadeUp(TraceTest):
    def test_the_calls_of_two_containers_stay_apart(self):
        kernel = Recording(KERNEL, "vtid vpid")
        for cpu, tid in enumerate((500, 600)):
            kernel.add(1 + cpu, "sched_switch", 0, 0, "idle", 0, "init", tid, cpu=cpu)
            kernel.add(10 + cpu, "syscall_entry_read", 1, 1, 3 + cpu, cpu=cpu)
            kernel.add(20 + 30 * cpu, "syscall_exit_read", 1, 1, 0, cpu=cpu)
        self.assertEqual(
            columns(self, self.write(**kernel.take_files()), "spans/syscall", "@tid,fd,@duration"),
            [(500, 3, 10), (600, 4, 39)],
        )

    def test_each_of_many_threads_is_found_by_its_context(self):
        kernel = Recording(KERNEL, "tid procname:s")
        for tid in range(1, 3000):
            kernel.add(tid, "tick", tid, f"t{tid}", 0)
        self.assertEqual(
            columns(self, self.write(**kernel.take_files()), "events", "@tid,@comm"),
            [(tid, f"t{tid}") for tid in range(1, 3000)],
        )

    def test_a_thread_that_runs_from_the_start(self):
        kernel = Recording(KERNEL)
        kernel.add(100, "tick", 0)
        kernel.switch(900, 7, 8)
        kernel.add(1000, "tick", 0)
        self.assertEqual(
            columns(self, self.write(**kernel.take_files()), "threads", "tid,cpu_ns"),
            [(7, 800), (8, 100)],
        )

    def test_the_zeros_after_a_zephyr_capture_make_no_span_lossy(self):
        metadata = (
            f"{TYPES}trace {{ major = 1; minor = 8; byte_order = le; }};\n"
            "stream { event.header := struct { u32 timestamp; u8 id; }; };\n"
            + declare(1, "thread_switched_in", "u32 thread_id;")
            + declare(2, "mutex_lock_enter", "u32 id;")
            + declare(3, "mutex_lock_exit", "u32 id;")
        )
        events = ((10, 1), (20, 2), (25, 3), (30, 2), (37, 3))
        stream = b"".join(struct.pack("<IBI", time, number, 9) for time, number in events)
        trace = self.write(metadata, channel=stream + bytes(4096))
        self.assertEqual(
            columns(self, trace, "spans/paired", "@duration,@lossy", status=None), [(5, 0), (7, 0)]
        )

    def test_a_counter_adds_up_its_rises(self):
        program = Recording({"app:job_begin": "", "app:job_end": ""}, "vtid perf_thread_cycles")
        for time, reading in enumerate((1000, 1030, 5000, 5004)):
            program.add(time, f"app:job_{'end' if time % 2 else 'begin'}", 1, reading)
        trace = self.write(**program.take_files())
        (summary,) = self.table(trace, "spans/paired/stats/perf_thread_cycles/summary.tsv")
        self.assertEqual(summary["sum"], "34")


main()
