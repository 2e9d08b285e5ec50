#!/usr/bin/env python3
"""What the scan reports, and traces of many streams."""

import re
import struct

from harness import TraceTest, main
from plain import COUNTER, HEAD_BYTES, event, metadata, packet, tick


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
