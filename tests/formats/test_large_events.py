#!/usr/bin/env python3
"""One event can render to hundreds of megabytes. Every file of it is made in bounded memory."""

import os
import struct
import zlib
from pathlib import Path

import plain
from harness import CTFFS, IS_SANITIZED, TraceTest, main, needs_fuse

# This is enough for a line of text to be cut into several slices in a mount.
ELEMENTS = 2_600_000 if IS_SANITIZED else 5_000_000
MOST_MIB = 96


def layout_paths(layout):
    """Returns the last column of each row that shows a field of an event."""
    return [line[line.index("event[") :] for line in layout.splitlines() if "]." in line]


class LargeEvents(TraceTest):
    def write_sevens(self):
        big = plain.event(2000, struct.pack("<I", ELEMENTS) + b"\7" * ELEMENTS)
        small = [plain.event(time, struct.pack("<IB", 1, 9)) for time in (1000, 3000)]
        packet = plain.packet([small[0], big, small[1]])
        return self.write(plain.metadata(e="u32 n; u8 a[n];"), s=packet)

    def expected_text_checksum(self):
        first = b"[22:13:20.000001000] (+?.?????????) e: { n = 1, a = [ [0] = 9 ] }\n"
        head = b"[22:13:20.000002000] (+0.000001000) e: { n = %d, a = [ [0] = 7" % ELEMENTS
        last = b" ] }\n[22:13:20.000003000] (+0.000001000) e: { n = 1, a = [ [0] = 9 ] }\n"
        middle = b"".join(map(b", [%d] = 7".__mod__, range(1, ELEMENTS)))
        return zlib.crc32(first + head + middle + last)

    def test_a_huge_line_is_printed_in_bounded_memory(self):
        printed = self.ctffs("cat", self.write_sevens(), "-o", "threads=2", most_mib=64).stdout
        self.assertEqual(zlib.crc32(printed), self.expected_text_checksum())

    @needs_fuse
    def test_a_huge_line_is_served_in_slices(self):
        with self.mounted(self.write_sevens(), "threads=2") as point:
            with Path(point, "events/all.txt").open("rb") as file:
                ending = os.pread(file.fileno(), 100, os.fstat(file.fileno()).st_size - 100)
                text = file.read()
            table = Path(point, "events/all.tsv").read_text().splitlines()
        self.assertEqual(zlib.crc32(text), self.expected_text_checksum())
        self.assertEqual(ending, text[-100:])
        self.assertEqual(
            table[2].split("\t")[-1], f'{{"n":{ELEMENTS},"a":[{"7," * (ELEMENTS - 1)}7]}}'
        )

    def test_the_layout_of_a_huge_event_is_made_in_bounded_memory(self):
        script = '"$0" cat "$1" packets/0/layout -o threads=2 | tail -n 6'
        result = self.execute(
            "bash", "-o", "pipefail", "-c", script, CTFFS, self.write_sevens(), most_mib=MOST_MIB
        )
        last_row = result.stdout.decode().splitlines()[0].split(maxsplit=3)
        offset = plain.HEAD_BYTES + 14 + 13 + ELEMENTS - 1
        self.assertEqual(
            last_row, [f"{offset}.0", "8", "07", f"event[1].payload.a[{ELEMENTS - 1}] = 7"]
        )

    def test_a_layout_resumes_within_nested_arrays_and_variants(self):
        fields = """u32 n; struct { u8 m; enum : u8 { x, y } t;
            variant <t> { string x; u16 y[m]; } v; } a[n]; u8 z;"""
        payload, expected = b"", []
        for i in range(600):
            count, path = 1 + i % 200, f"event[0].payload.a[{i}]"
            payload += struct.pack(f"<BB{count}H", count, 1, *range(count))
            expected += [f"{path}.m = {count}", f'{path}.t = ( "y" : container = 1 )']
            expected += [f"{path}.v.y[{j}] = {j}" for j in range(count)]
        stream = struct.pack("<I", 600) + payload
        rows = ["event[0].payload.n = 600", *expected]

        whole = self.write(plain.bare(fields), s=stream + b"\5")
        self.assertEqual(
            layout_paths(self.cat(whole, "packets/0/layout")), [*rows, "event[0].payload.z = 5"]
        )
        self.assert_layouts_add_up(whole)
        broken = self.write(plain.bare(fields), s=stream)
        self.assertEqual(layout_paths(self.cat(broken, "packets/0/layout")), rows)
        self.assert_layouts_add_up(broken)

    def test_a_layout_numbers_events_across_pieces(self):
        trace = self.write(plain.COUNTER, s=plain.packet([plain.tick(n) for n in range(20_000)]))
        rows = [row for row in layout_paths(self.cat(trace, "packets/0/layout")) if ".n = " in row]
        self.assertEqual(rows, [f"event[{n}].payload.n = {n}" for n in range(20_000)])

    def test_a_layout_shows_the_fields_of_a_packet_that_lacks_bytes(self):
        stream = plain.ticks(3)
        struct.pack_into("<Q", stream, plain.PACKET_BYTES + 32, 1 << 30)
        layout = self.cat(self.write(plain.COUNTER, s=stream), "packets/1/layout")
        self.assertIn("event[3].payload.n = 7", layout_paths(layout))

    def test_a_layout_escapes_what_a_terminal_would_obey(self):
        trace = self.write(plain.bare("string s;"), s="a\x9b\x1b\0".encode())
        self.assertEqual(
            layout_paths(self.cat(trace, "packets/0/layout")),
            [r'event[0].payload.s = "a\xc2\x9b\e"'],
        )


main()
