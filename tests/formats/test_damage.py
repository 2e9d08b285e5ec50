#!/usr/bin/env python3
"""Tests what is saved from a damaged trace, and what is said about the damage."""

import errno
import os
import random
import struct

from harness import TraceTest, main, needs_fuse
from plain import COUNTER, HEAD_BYTES, PACKET_BYTES, TICK_BYTES, event, packet, tick, ticks

SECOND = PACKET_BYTES  # The second packet starts here.
END_TIME, CONTENT_SIZE, PACKET_SIZE, DISCARDED = 16, 24, 32, 48  # These are offsets in a packet.
FIRST_AND_LAST = [0, 1, 2, 3, 8, 9, 10, 11]


class Damage(TraceTest):
    def salvage(self, stream, status=1):
        self.trace = self.write(COUNTER, s=stream)
        self.problems = self.cat(self.trace, "problems.txt")
        self.statuses = [row["status"] for row in self.table(self.trace, "packets.tsv")]
        return [payload["n"] for payload in self.payloads(self.trace, status=status)]

    def test_a_sound_trace_has_no_problems(self):
        self.assertEqual(self.salvage(ticks(3), 0), list(range(12)))
        self.assertEqual((self.problems, self.statuses), ("", ["ok"] * 3))
        self.assertEqual(self.ctffs("check", self.trace).stdout, b"")

    def test_a_cut_keeps_every_whole_event(self):
        for length in range(SECOND + 1, 2 * PACKET_BYTES, 5):
            whole = min(max(length - SECOND - HEAD_BYTES, 0) // TICK_BYTES, 4)
            self.assertEqual(self.salvage(ticks(2)[:length]), list(range(4 + whole)), length)
            place = int(self.problems.split(":")[1])
            self.assertRegex(self.problems, r"^s:\d+: error: ")
            if length < SECOND + HEAD_BYTES:
                layout = self.cat(self.trace, "packets/1/layout")
                self.assertRegex(layout, rf"\n{place - SECOND}\.0 +0 +error: ", length)
            else:
                self.assertEqual(place, SECOND)

    def test_a_tail_of_zeros_is_no_events(self):
        self.assertEqual(self.salvage(ticks(2) + bytes(5000)), list(range(8)))
        self.assertEqual(self.statuses, ["ok", "ok", "bad-header"])

    def test_an_overwritten_header_costs_one_packet(self):
        stream = ticks(3)
        stream[SECOND : SECOND + 8] = b"garbage!"
        self.assertEqual(self.salvage(stream), FIRST_AND_LAST)
        self.assertRegex(self.problems, f"^s:{SECOND}: error: .*magic.*128 bytes are skipped")

    def test_an_unknown_id_costs_the_rest_of_its_packet(self):
        stream = ticks(3)
        place = SECOND + HEAD_BYTES + 2 * TICK_BYTES
        stream[place] = 99
        self.assertEqual(self.salvage(stream), [0, 1, 2, 3, 4, 5, 8, 9, 10, 11])
        self.assertRegex(
            self.problems, f"^s:{SECOND + 91}: error: packet 1, byte 91: unknown event id 99"
        )
        self.assertRegex(
            self.cat(self.trace, "packets/1/layout"),
            r"82\.0 +8 +63 +event\[2\]\.header\.id = 99\n.*\n91\.0 +0 +error: unknown event id 99",
        )
        self.assertEqual(self.statuses, ["ok", "bad-event", "ok"])
        self.ctffs("cat", self.trace, "packets/0/events.txt")
        self.ctffs("cat", self.trace, "packets/1/events.txt", status=1)

    def test_lost_bytes_spare_the_next_packet(self):
        stream = ticks(3)
        del stream[SECOND + HEAD_BYTES + TICK_BYTES + 2 : SECOND + HEAD_BYTES + TICK_BYTES + 5]
        self.assertEqual(self.salvage(stream), [0, 1, 2, 3, 4, 8, 9, 10, 11])
        self.assertIn("bytes were lost", self.problems)

    def test_a_time_that_damage_invented_is_not_shown(self):
        stream = ticks(3)
        place = SECOND + HEAD_BYTES + TICK_BYTES + 5
        stream[place : place + 12] = b"\xff" * 12
        self.assertEqual(self.salvage(stream), [0, 1, 2, 3, 4, 8, 9, 10, 11])
        self.assertNotIn("backwards", self.problems)

    def test_events_outside_their_packets_times_are_sound(self):
        self.assertEqual(
            self.salvage(packet([tick(0), tick(1), tick(2)], span=(1000, 1500)), 0), [0, 1, 2]
        )
        self.assertEqual(len(self.events(self.trace, "events/by-time/+1500ns../all.jsonl")), 1)

    def test_sizes_that_lie(self):
        for field, bits, place in (
            (CONTENT_SIZE, 2**62, CONTENT_SIZE),
            (CONTENT_SIZE, 8, CONTENT_SIZE),
            (PACKET_SIZE, 0, PACKET_SIZE),
            (PACKET_SIZE, 2**63, 0),
            (PACKET_SIZE, 8 * 2 * PACKET_BYTES, 0),
            (PACKET_SIZE, 1001, PACKET_SIZE),
        ):
            stream = ticks(3)
            struct.pack_into("<Q", stream, SECOND + field, bits)
            found = self.salvage(stream)
            self.assertEqual(
                [n for n in found if n not in range(4, 8)], FIRST_AND_LAST, (field, bits)
            )
            self.assertRegex(self.problems, f"^s:{SECOND + place}: error")

    def test_an_unknown_stream_id_is_placed_at_its_field(self):
        stream = ticks(3)
        stream[SECOND + 4] = 9
        self.assertEqual(self.salvage(stream), FIRST_AND_LAST)
        self.assertRegex(self.problems, f"^s:{SECOND + 4}: error: .*id 9.* from {SECOND} up to")
        self.assertRegex(self.cat(self.trace, "packets/1/layout"), r"\n4\.0 .*stream_id = 9")

    def test_a_swapped_magic_number_points_at_the_byte_order(self):
        trace = self.write(COUNTER.replace("byte_order = le", "byte_order = be"), s=ticks(2))
        self.assertRegex(self.refusal(trace), "^s:0: error: .*0xC11FFCC1.*swapped.*byte order")
        self.assertNotIn("swapped", self.refusal(self.write(COUNTER, s=b"\1" + ticks(1)[1:])))

    def test_sizes_in_bytes_are_pointed_out(self):
        # As bits, the smaller size is less than a header, and the larger makes a valid packet.
        for size, count in ((128, 1), (128, 3), (4096, 1), (4096, 3)):
            one = bytearray(packet([tick(n) for n in range(size // 32)], size=size))
            struct.pack_into("<2Q", one, CONTENT_SIZE, HEAD_BYTES + size // 32 * TICK_BYTES, size)
            problems = self.refusal(self.write(COUNTER, s=one * count))
            self.assertRegex(problems, "s:0: error: .*fit the file as bytes", (size, count))
        self.assertNotIn("as bytes", self.refusal(self.write(COUNTER, s=ticks(1) + b"junk" * 40)))

    def test_an_unclosed_packet_keeps_its_place(self):
        for fields in ([CONTENT_SIZE], [CONTENT_SIZE, PACKET_SIZE, END_TIME, DISCARDED]):
            for filler in (b"\0", b"\xff"):
                stream = bytearray().join(
                    packet([tick(n)], n, discarded=5, size=PACKET_BYTES) for n in range(3)
                )
                for field in fields:
                    stream[SECOND + field : SECOND + field + 8] = filler * 8
                self.assertEqual(self.salvage(stream, None), [0, 1, 2])
                rows = self.table(self.trace, "packets.tsv")
                self.assertEqual(
                    [(row["size"], row["discarded"]) for row in rows],
                    [("128", "5"), ("128", "0"), ("128", "0")],
                )

    def test_an_unclosed_packet_may_also_be_cut(self):
        stream = ticks(2)[: SECOND + HEAD_BYTES + 2 * TICK_BYTES]
        stream[SECOND + CONTENT_SIZE : SECOND + PACKET_SIZE] = bytes(8)
        self.assertEqual(self.salvage(stream), list(range(6)))
        self.assertIn(f"s:{SECOND}: error: the packet says that it has 128 bytes", self.problems)

    def test_a_wiped_packet_is_not_taken_for_an_unclosed_one(self):
        stream = ticks(3)
        stream[SECOND + 8 : 2 * SECOND] = bytes(PACKET_BYTES - 8)
        self.assertEqual(self.salvage(stream), FIRST_AND_LAST)
        self.assertEqual(self.statuses, ["ok", "bad-header", "ok"])

    def test_the_limit_on_a_header(self):
        text = COUNTER.replace("u32 stream_id;", "u32 stream_id; string note;")
        trace = self.write(text, s=ticks(1)[:8] + b"x" * (40 << 20))
        self.assertIn("limit of 16 MiB", self.refusal(trace, most_mib=128))

    def test_a_stream_that_is_missing_is_an_error(self):
        index = {"k/metadata": COUNTER, "k/k_1": ticks(1), "k/index/k_0.idx": bytes(88)}
        absent, emptied = self.write(**index), self.write(**index, **{"k/k_0": b""})
        dangling = self.write(**index)
        (dangling / "k/k_0").symlink_to("gone")
        for trace, cause in ((absent, "no such file"), (emptied, "empty"), (dangling, "nowhere")):
            self.assertEqual(len(self.events(trace, status=1)), 4)
            self.assertRegex(self.cat(trace, "problems.txt"), f"^k/k_0:0: error: .*{cause}\n$")
        (absent / "k/k_0").write_bytes(ticks(1))
        self.assertEqual(len(self.events(absent)), 8)

    def test_time_that_runs_backwards_keeps_its_order(self):
        self.assertEqual(self.salvage(packet([tick(5), tick(2), tick(6)]), 0), [5, 2, 6])
        self.assertRegex(self.problems, "warning: .*backwards by 0.000003000")
        self.assertIn("(-0.000003000)", self.cat(self.trace))

    def test_losses_have_a_count_and_a_span(self):
        self.salvage(
            packet([tick(0)])
            + packet([tick(1)], 1, discarded=7)
            + packet([tick(9)], 4, discarded=7),
            0,
        )
        first, second = self.problems.splitlines()
        self.assertRegex(first, r"warning: .*7 events.*\.000001000.*\.000002000")
        self.assertRegex(second, r"warning: .*2 packets.*\.000002000.*\.000010000")
        self.assertEqual(
            [row["discarded"] for row in self.table(self.trace, "packets.tsv")], ["0", "7", "0"]
        )
        self.assertRegex(self.cat(self.trace, "summary.txt"), "7 events")
        self.ctffs("check", self.trace)

    def test_a_total_stands_for_lines_past_twenty(self):
        self.salvage(b"".join(packet([event(i, bytes(4), 99)], i) for i in range(50)))
        self.assertEqual(len(self.problems.splitlines()), 21)
        self.assertRegex(self.problems.splitlines()[-1], r"\b30\b")

    def test_one_bad_trace_hides_no_other(self):
        trace = self.write(
            **{"a/metadata": "trace {", "a/s": b"x", "b/metadata": COUNTER, "b/s": ticks(1)}
        )
        self.assertEqual(len(self.events(trace, status=1)), 4)
        self.assertRegex(self.cat(trace, "problems.txt"), "^a/metadata:1: error")

    def test_random_damage_spares_the_other_packets(self):
        rng = random.Random(1)
        for _ in range(40):
            stream = ticks(3)
            place = SECOND + rng.randrange(PACKET_BYTES - 8)
            stream[place : place + 8] = rng.randbytes(rng.choice([0, 3, 8, 8, 20]))
            found = [
                payload["n"]
                for payload in self.payloads(self.write(COUNTER, s=stream), status=None)
            ]
            self.assertLessEqual(set(FIRST_AND_LAST), set(found), place)

    @needs_fuse
    def test_a_file_that_changes_under_the_mount_is_eio(self):
        def replace(path):
            path.unlink()
            path.write_bytes(bytes(3 * PACKET_BYTES))

        for change in (
            lambda path: os.truncate(path, 200),
            lambda path: path.write_bytes(b"\1" * 3 * PACKET_BYTES),
            replace,
        ):
            trace = self.write(COUNTER, s=ticks(3), other=ticks(1))
            wanted = self.cat(trace, "streams/s/events.txt")
            with self.mounted(trace, "nocache") as point:
                change(trace / "s")
                try:
                    # A file that is still open can still be read whole.
                    self.assertEqual((point / "streams/s/events.txt").read_text(), wanted)
                    self.assertIs(change, replace)
                except OSError as error:
                    self.assertEqual(error.errno, errno.EIO)
                self.assertEqual(
                    len((point / "streams/other/events.txt").read_text().splitlines()), 4
                )


main()
