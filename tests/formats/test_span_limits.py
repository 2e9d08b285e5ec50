#!/usr/bin/env python3
"""The limits of the thread state and of spans, each met under a cap on memory."""

import struct
from array import array
from collections import Counter

from harness import TraceTest, main
from recording import ENTRY, EXIT, FUNCTIONS, KERNEL, Recording, columns, names_total


def many(recording, name, count, first_time, *fields):
    """Adds `count` events in a packet. Each field is a constant or gives a value for each event."""
    rows = [range(first_time, first_time + count)]
    rows += [[field] * count if isinstance(field, int) else field for field in fields]
    size = 2 + 8 * len(rows)
    events = bytearray(struct.pack("<H", recording.ids[name]).ljust(size, b"\0")) * count
    for position, values in enumerate(rows):
        packed = array("q", values).tobytes()
        for byte in range(8):
            events[2 + 8 * position + byte :: size] = packed[byte::8]
    stream = recording.streams[0]
    stream.events, stream.begin, stream.end = events, first_time, first_time + count
    recording.end_packet()


class SpanLimits(TraceTest):
    def assert_refused(self, recording, path, reason, most_mib):
        trace = self.write(**recording.take_files())
        result = self.ctffs("cat", trace, path, status=1, most_mib=most_mib)
        self.assertIn(reason, result.stderr.decode())

    def test_recursion_100000_deep(self):
        program, depth = Recording(FUNCTIONS, "vtid"), 100000
        many(program, ENTRY, depth, 0, 7, 1)
        many(program, EXIT, depth, depth, 7, 2)
        many(program, EXIT, depth, 2 * depth, 7, 1)
        trace = self.write(**program.take_files())
        found = columns(self, trace, "spans/function", "@depth,@self", most_mib=128)
        self.assertEqual([row[0] for row in found], list(reversed(range(depth))))
        self.assertEqual(Counter(row[1] for row in found), {2: depth - 1, depth + 1: 1})
        folded = self.cat(trace, "spans/function/folded.txt", most_mib=128).splitlines()
        self.assertEqual(len(folded), 501)
        self.assertTrue(folded[-1].endswith(f";0x1;[deeper] {3 * depth - 1 - 2 * 500}"))

    def test_past_a_million_open_spans_the_oldest_are_given_up(self):
        heap, count = Recording({"malloc": "ptr", "free": "ptr"}), 1020000
        many(heap, "malloc", count, 0, range(count))
        heap.add(count, "free", 0)
        heap.add(count, "free", count - 1)
        trace, kind = self.write(**heap.take_files()), "between/malloc..free,ptr"
        paths = [
            f"spans/{kind}/by-time/..+1ns/{name}.txt" for name in ("unfinished", "passed-over")
        ]
        notes = self.ctffs("cat", trace, *paths, most_mib=256).stdout.decode()
        self.assertRegex(notes, r"(?s)ptr = 0\b.*more than 1000000 were open at once: 25\d{4} ")
        self.assertEqual(names_total(self, trace, kind, "unfinished", most_mib=256), count - 1)

    def test_a_step_that_splits_states_into_too_many_pieces_is_refused(self):
        for threads, length in ((2, 2000000), (400, 900000)):
            kernel = Recording(KERNEL)
            for tid in range(1, threads):
                kernel.switch(tid, tid, tid + 1)
            kernel.switch(length, threads, 1)
            path = "spans/state/count-by/@elapsed:1ns.tsv"
            self.assert_refused(kernel, path, "pieces, or all into more than 100,000,000", 256)

    def test_too_many_names_are_refused(self):
        program = Recording({"irq_handler_entry": "irq name:s", "irq_handler_exit": "irq"})
        for time in range(65):
            program.add(time, "irq_handler_entry", 1, f"{time:02}" * 2**19)
        self.assert_refused(program, "spans/irq/names.tsv", "limit of 2000000, or 64 MiB", 256)

    def test_too_many_threads_are_refused(self):
        kernel, count = Recording({"sched_process_fork": "child_tid child_pid"}), 1510000
        many(kernel, "sched_process_fork", count, 0, range(count), 1)
        self.assert_refused(
            kernel, "events/count-by/@pid.tsv", "threads than the limit of 1500000", 1920
        )

    def test_too_many_cpus_are_refused(self):
        kernel = Recording({"sched_switch": "next_tid"}, "cpu_id", cpu_field="other")
        many(kernel, "sched_switch", 65537, 0, range(65537), 7)
        self.assert_refused(kernel, "events/count-by/@tid.tsv", "limit of 65536", 64)

    def test_too_many_stacks_are_refused(self):
        program = Recording(FUNCTIONS, "vtid")
        for stack in range(2010):
            many(program, ENTRY, 500, 1000 * stack, 7, [stack + 1] + [0] * 499)
            many(program, EXIT, 2, 1000 * stack + 600, 7, [0, stack + 1])
        self.assert_refused(program, "spans/function/folded.txt", "limit of 1000000", 256)


main()
