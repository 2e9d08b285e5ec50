#!/usr/bin/env python3
"""What needs no reader of Parquet. tests/readers compares its values with the JSON Lines."""

import os
import struct
import time

from harness import SECONDS, TraceTest, main, needs_fuse
from plain import COUNTER, PACKET_BYTES, TYPES, bare, event, metadata, packet, ticks

CLOCK_WITHOUT_PACKETS = f"""{TYPES}
trace {{ major = 1; minor = 8; byte_order = le; }};
clock {{ name = c; }};
stream {{ event.header := struct {{
    integer {{ size = 64; align = 8; map = clock.c.value; }} timestamp; }}; }};
event {{ name = e; fields := struct {{ u8 n; }}; }};
"""


class Parquet(TraceTest):
    def test_a_value_that_does_not_fit_its_column_is_refused(self):
        trace = self.write(CLOCK_WITHOUT_PACKETS, stream=struct.pack("<QBQB", 1, 1, 2**63, 2))
        result = self.ctffs("cat", trace, "events/all.parquet", status=1, most_mib=128)
        self.assertIn(b"stream:0: in this packet, a value of time_ns needs more", result.stderr)
        self.assertEqual(self.ctffs("cat", trace, "events/columns/n.parquet").stdout[-4:], b"PAR1")

    def test_many_columns_take_little_memory(self):
        fields = "".join(f"u8 f{n};" for n in range(10_000))
        trace = self.write(bare(fields), stream=bytes(range(250)) * 40 * 1000)
        arguments = ["cat", trace, "events/by-class/e.parquet", "-o", "threads=2"]
        self.assertEqual(self.ctffs(*arguments, most_mib=200).stdout[-4:], b"PAR1")

    def test_the_bytes_do_not_depend_on_the_threads(self):
        events = [event(n, f"{n:0400}\0".encode()) for n in range(1000)]
        stream = b"".join(packet(events, n) for n in range(150))
        trace = self.write(metadata(e="string text;"), stream=stream)
        one, many = (self.cat(trace, "events/all.parquet", f"threads={n}") for n in (1, 4))
        self.assertTrue(one == many and one.endswith("PAR1"))

    @needs_fuse
    def test_a_followed_file_is_made_anew_and_an_open_one_stays_whole(self):
        stream = ticks(40)
        trace = self.write(COUNTER, stream=stream[: 20 * PACKET_BYTES])
        names = ["events/all.parquet", "events/columns/n.parquet", "events/perfetto.json"]
        before = [self.ctffs("cat", trace, name).stdout for name in names]
        with self.mounted(trace, "follow") as point:
            files = [(point / name).open("rb", buffering=0) for name in names]
            try:
                with (trace / "stream").open("ab") as file:
                    file.write(stream[20 * PACKET_BYTES :])
                deadline = time.monotonic() + SECONDS
                while (point / "events/all.txt").read_bytes().count(b"\n") < 160:
                    self.assertLess(time.monotonic(), deadline)
                    time.sleep(0.01)
                self.assertEqual([os.pread(file.fileno(), 1 << 20, 0) for file in files], before)
            finally:
                for file in files:
                    file.close()
            for name in names:
                self.assertEqual((point / name).read_bytes(), self.ctffs("cat", trace, name).stdout)


main()
