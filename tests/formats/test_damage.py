#!/usr/bin/env python3
"""What is saved from a broken trace, and what is said of it."""

import errno
import os
import random
import struct

from harness import TraceTest, main, needs_fuse
from plain import COUNTER, HEAD_BYTES, PACKET_BYTES, TICK_BYTES, event, packet, tick, ticks

SECOND = PACKET_BYTES  # where the second packet starts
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
            self.assertRegex(self.problems, f"^s:{SECOND}: error: ")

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
            self.problems, f"^s:{place}: error: packet 1, byte 82: unknown event id 99"
        )
        self.assertRegex(
            self.cat(self.trace, "packets/1/layout"),
            r"82\.0 +8 +63 +event\[2\]\.header\.id = 99\n(.*\n)*.*unknown event id 99",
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
        for field, bits in (
            (24, 2**62),
            (24, 8),
            (32, 0),
            (32, 2**63),
            (32, 8 * 2 * PACKET_BYTES),
            (32, 1001),
        ):
            stream = ticks(3)
            struct.pack_into("<Q", stream, SECOND + field, bits)
            found = self.salvage(stream)
            self.assertEqual(
                [n for n in found if n not in range(4, 8)], FIRST_AND_LAST, (field, bits)
            )
            self.assertRegex(self.problems, f"^s:{SECOND}: error")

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
