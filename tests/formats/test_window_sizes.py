#!/usr/bin/env python3
"""A mount sizes the text of a window from the scan's totals. `ctffs cat` only prints it."""

import random
import struct

from harness import TraceTest, main, needs_fuse
from plain import EPOCH_NS, bare, event, metadata, packet

PACKETS, PACKET_EVENTS = 30, 1000


def random_stream(rng, times):
    """Appends to `times`. Long pauses and steps back give deltas of other lengths."""
    now, packets = 10**9, []
    for sequence in range(PACKETS):
        events = []
        for n in range(PACKET_EVENTS):
            now += rng.choices([n, 200 * 10**9, -(10**6)], [3000, 1, 0.2])[0]
            number = rng.choices([1, 2, 3], [2000, 1000, 1])[0]
            events.append(event(now, struct.pack("<I", n), number))
            times.append(EPOCH_NS + now)
        packets.append(packet(events, sequence))
    return b"".join(packets)


@needs_fuse
class WindowSizes(TraceTest):
    def assert_windows(self, seed, options, **more_files):
        rng, times = random.Random(seed), []
        classes = metadata(common="u32 n;", other="u32 n;", rare="u32 n;")
        files = {f"timed/s{n}": random_stream(rng, times) for n in range(2)}
        trace = self.write(**files, **{"timed/metadata": classes}, **more_files)
        with self.mounted(trace, options) as point:
            for _ in range(4):
                begin, end = (f"{time}ns" for time in sorted(rng.sample(times, 2)))
                for window in (f"{begin}..{end}", f"..{end}", f"{begin}.."):
                    for name in ("all", "by-class/other", "by-class/rare"):
                        path = f"events/by-time/{window}/{name}.txt"
                        printed = self.cat(trace, path, options)
                        self.assertEqual((point / path).stat().st_size, len(printed), path)
                        self.assertTrue((point / path).read_text() == printed, path)

    def test_deltas_of_every_length(self):
        self.assert_windows(1, "")

    def test_deltas_in_cycles(self):
        self.assert_windows(2, "clock=cycles")

    def test_the_first_delta_of_a_window_does_not_count_from_an_event_before_it(self):
        # The two events of `rare` are half an hour and several chunks apart.
        count, step = 36000, 10**8
        events = [event(n * step, b"1234", 2 if n in (5, count // 2) else 1) for n in range(count)]
        trace = self.write(metadata(common="u32 n;", rare="u32 n;"), s=packet(events))
        with self.mounted(trace) as point:
            self.assertEqual(
                (point / "events/by-time/+1s../by-class/rare.txt").read_text(),
                "[22:43:20.000000000] (+?.?????????) rare: { n = 875770417 }\n",
            )

    def test_events_without_a_time_are_only_in_a_window_without_an_end(self):
        untimed = {"untimed/metadata": bare("u8 a;"), "untimed/s": b"x" * 40000}
        self.assert_windows(3, "", **untimed)


main()
