#!/usr/bin/env python3
"""What the scan reports, and traces of many streams."""

import itertools
import re
import struct

from harness import TraceTest, main
from plain import COUNTER, EPOCH_NS, HEAD_BYTES, event, metadata, packet, tick


class Scan(TraceTest):
    def test_a_fault_is_reported_at_the_row_that_shows_it(self):
        fields = (
            "u8 a; struct { u8 x; u16 y; } p[2]; string s; u8 n; u16 q[n];"
            "integer { size = 32; align = 64; } z;"
        )
        payload = bytes(7) + bytes(range(1, 8)) + b"ab\0\2" + bytes(5) + b"zzzz"
        whole = event(1000, payload)
        self.assertEqual(self.cat(self.write(metadata(e=fields), s=packet([whole]))).count("\n"), 1)
        for size in range(9, len(whole)):
            trace = self.write(metadata(e=fields), s=packet([whole[:size]]))
            place = re.match(r"s:(\d+): error: ", self.cat(trace, "problems.txt"))
            row = re.search(r"(?m)^(\d+)\.0 +0 +error: ", self.cat(trace, "packets/0/layout"))
            self.assertEqual(place[1], row[1], size)

    def test_an_unclosed_packet_is_a_warning_that_check_refuses(self):
        stream = bytearray(packet([tick(0), tick(1)], size=4096))
        struct.pack_into("<Q", stream, 24, 0)
        trace = self.write(COUNTER, s=stream)
        self.assertEqual(self.payloads(trace), [{"n": 0}, {"n": 1}])
        place = HEAD_BYTES + 2 * len(tick(0))
        self.assertRegex(self.cat(trace, "problems.txt"), rf"\As:{place}: warning: .*never closed")
        self.assertIn("never closed", self.refusal(trace))
        self.assert_layouts_add_up(trace)

    def test_many_threads_find_in_one_stream_what_one_thread_finds(self):
        # Each packet is large enough to be scanned by a thread of its own.
        count, packets = 42_000, []
        for p in range(7):
            first = p * count - (9 if p in (2, 5) else 0)
            events = [tick(n) for n in range(first, first + count)]
            for at in range(100, 1300, 100):
                events[at] = tick(first + at - 2)
            if p == 3:
                events[2000] = event(1000 * (first + 2001), number=9)
            packets.append(packet(events, p))
        trace = self.write(COUNTER, s=b"".join(packets))
        for path in ("events/all.txt", "problems.txt", "packets.tsv", "events/classes.tsv"):
            one, many = (
                self.ctffs("cat", trace, path, "-o", f"threads={n}", status=None) for n in (1, 16)
            )
            self.assertTrue((one.returncode, one.stdout) == (many.returncode, many.stdout), path)
        self.assertIn(f"{7 * 12 + 2} in all", self.cat(trace, "problems.txt", "threads=16"))
        self.assertEqual(
            [int(row["events"]) for row in self.table(trace, "packets.tsv", "threads=16")],
            [count] * 3 + [2000] + [count] * 3,
        )

    def test_an_integer_type_that_is_spelled_twice_earns_its_warning_twice(self):
        odd, plain = "integer { size = 8; map = c; }", "integer { size = 8; signed = 1; }"
        fields = f"{odd} a;\n{odd} b;\n{plain} c;\n{plain} d;"
        trace = self.write(metadata(e=fields), s=packet([event(1, b"\xff" * 4)]))
        self.assertEqual(self.payloads(trace), [{"a": 255, "b": 255, "c": -1, "d": -1}])
        self.assertEqual(self.cat(trace, "problems.txt").count("`map`"), 2)

    def test_each_line_has_its_own_time_and_delta(self):
        steps = [0, 1, 99_999_998, 1, 0, 10**8 - 1, 10**8, 7, -3, 5, 10**9, 123_456, 1, 10**10, 2]
        times = list(itertools.accumulate(steps * 20, initial=799_999_990))
        trace = self.write(metadata(e=""), s=packet([event(time) for time in times]))
        found = re.findall(
            r"\[(\d+)\.(\d{9})] \((.*?)\) ", self.cat(trace, options="clock=seconds")
        )
        self.assertEqual([int(a + b) - EPOCH_NS for a, b, _ in found], times)
        self.assertEqual([int(delta.replace(".", "")) for *_, delta in found[1:]], steps * 20)

    def test_thousands_of_streams_merge_in_bounded_memory(self):
        count, packets, per_packet = 2000, 2, 30

        def stream(first):
            numbers = range(first, count * packets * per_packet, count)
            return b"".join(
                packet([tick(n) for n in numbers[p * per_packet : (p + 1) * per_packet]], p)
                for p in range(packets)
            )

        trace = self.write(COUNTER, **{f"s{first}": stream(first) for first in range(count)})
        text = self.cat(trace, options="threads=2", most_mib=128)
        numbers = [int(n) for n in re.findall(r"n = (\d+) }\n", text)]
        self.assertTrue(numbers == list(range(count * packets * per_packet)))


main()
