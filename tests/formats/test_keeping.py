#!/usr/bin/env python3
"""Traces as people keep them, and the order in which their events come."""

import os
import struct

from harness import TraceTest, main, needs_fuse, needs_peer
from plain import COUNTER, bare, packet, tick, ticks

WITH_INSTANCES = COUNTER.replace(
    "u32 magic; u32 stream_id;", "u32 magic; u16 stream_id; u16 stream_instance_id;"
)


def with_uuid(metadata, last_digit):
    return metadata.replace(
        "byte_order = le;",
        f'byte_order = le; uuid = "00000000-0000-0000-0000-00000000000{last_digit}";',
    )


class Keeping(TraceTest):
    def numbers(self, trace, **more):
        return [payload["n"] for payload in self.payloads(trace, **more)]

    def test_what_editors_do_to_metadata(self):
        edits = [
            COUNTER.replace("\n", "\r\n"),
            "\ufeff" + COUNTER,
            COUNTER + "\0\0\0",
            COUNTER.rstrip() + " // the end",
            COUNTER.partition("\n")[2],
        ]
        for metadata in edits:
            self.assertEqual(self.numbers(self.write(metadata, s=ticks(1))), [0, 1, 2, 3])

    def test_check_is_strict_where_the_mount_forgives(self):
        for metadata, word in (
            (COUNTER.partition("\n")[2], "CTF 1.8"),
            (COUNTER + COUNTER.splitlines()[-1], "has id 1"),
        ):
            trace = self.write(metadata, s=ticks(1))
            self.assertEqual(len(self.events(trace)), 4)
            self.assertRegex(self.refusal(trace), rf"^metadata:\d+: error: .*{word}")

    def test_stray_files_are_passed_over_and_named(self):
        trace = self.write(
            COUNTER,
            s=ticks(1),
            **{"notes.txt": "Some notes.\n" * 9, ".hidden": "x", "index/s.idx": b"\xc1\xf1"},
        )
        os.mkfifo(trace / "pipe")
        self.assertEqual(self.numbers(trace), [0, 1, 2, 3])
        self.assertRegex(
            self.cat(trace, "problems.txt"), r"\Anotes.txt:0: warning: .*\npipe:0: warning: .*\n\Z"
        )

    def test_links_neither_loop_nor_count_twice(self):
        root = self.write(**{"a, é/metadata": COUNTER, "a, é/s 1": ticks(1)})
        (root / "again").symlink_to("a, é")
        (root / "a, é/up").symlink_to("..")
        self.assertEqual(self.numbers(root), [0, 1, 2, 3])
        self.assertEqual(
            self.numbers(root, path="streams/a, é/s 1/packets/0/events.jsonl"), [0, 1, 2, 3]
        )

    def test_a_file_stands_for_its_trace(self):
        trace = self.write(COUNTER, s=ticks(1))
        self.assertEqual(self.numbers(trace / "metadata"), [0, 1, 2, 3])

    def test_metadata_kept_elsewhere(self):
        folder = self.write(
            **{"capture.bin": ticks(1), "other.bin": ticks(2), "kept/a,b.tsdl": COUNTER}
        )
        self.assertEqual(
            self.numbers(folder / "capture.bin", options=f"metadata={folder}/kept/a\\,b.tsdl"),
            [0, 1, 2, 3],
        )
        self.assertIn(b"metadata=FILE", self.ctffs("cat", folder, status=1).stderr)

    def test_several_traces_each_show_their_metadata(self):
        root = self.write(**{"k/metadata": COUNTER, "u/1/metadata": bare("u8 n;")})
        self.assertEqual(self.ls(root, "traces"), ["k", "u"])
        self.assertEqual(self.cat(root, "traces/u/1/metadata.txt"), bare("u8 n;"))
        self.assertEqual(
            self.cat(root, "metadata.txt"),
            f"// k/metadata\n{COUNTER}// u/1/metadata\n{bare('u8 n;')}",
        )
        self.assertNotIn("traces", self.ls(root / "k"))

    def test_rotated_files_are_one_stream_and_doubles_count_once(self):
        whole = ticks(4)
        trace = self.write(WITH_INSTANCES, s_0=whole[256:], s_1=whole[:384])
        self.assertEqual(self.numbers(trace), list(range(16)))
        self.assertEqual(self.numbers(trace, path="streams/s_0/events.jsonl"), list(range(8, 16)))
        self.assertEqual(self.numbers(trace, path="streams/s_1/events.jsonl"), list(range(12)))

    def test_a_dumped_ring_buffer_is_put_in_order(self):
        whole = ticks(4)
        self.assertEqual(
            self.numbers(self.write(COUNTER, s=whole[256:] + whole[:256])), list(range(16))
        )

    def test_streams_with_no_clock_come_last(self):
        root = self.write(
            **{
                "a/metadata": bare("u8 n;"),
                "a/y": b"\x66",
                "a/x": b"\x64\x65",
                "b/metadata": COUNTER,
                "b/s": ticks(1),
            }
        )
        self.assertEqual(self.numbers(root), [0, 1, 2, 3, 100, 101, 102])
        self.assertEqual(self.numbers(root, path="events/by-time/0ns../all.jsonl"), [0, 1, 2, 3])

    def test_streams_centuries_apart_merge(self):
        times = {"a": [1, 2**50, 2**63], "b": [2, 2**62, 2**62 + 1, 2**64 - 1], "c": [2**50 + 1]}
        trace = self.write(
            COUNTER,
            **{
                name: packet([struct.pack("<BQI", 1, time, 0) for time in row])
                for name, row in times.items()
            },
        )
        self.assertEqual(
            [event["elapsed_ns"] + 1 for event in self.events(trace)],
            sorted(sum(times.values(), [])),
        )

    @needs_peer
    def test_ties_go_as_in_babeltrace2(self):
        def one(n):
            return packet([struct.pack("<BQI", 1, 5, n)])

        root = self.write(
            **{
                "a/metadata": with_uuid(COUNTER, 2),
                "a/y": one(1),
                "a/x": one(2),
                "b/metadata": with_uuid(COUNTER, 1),
                "b/s": one(3),
            }
        )
        self.assertEqual(
            self.cat(root), self.execute("babeltrace2", "--color=never", root).stdout.decode()
        )

    @needs_fuse
    def test_cycles_of_two_clocks(self):
        later = COUNTER.replace("offset_s = 1700000000", "offset_s = 1700000001")
        root = self.write(
            **{
                "a/metadata": COUNTER,
                "a/s": packet([tick(8), tick(7)]),
                "b/metadata": later,
                "b/s": packet([tick(0)]),
            }
        )
        deltas = [line.split()[1] for line in self.cat(root, options="clock=cycles").splitlines()]
        self.assertEqual(deltas, ["(+????????????)", "(-000000001000)", f"(+{2**64 - 7000})"])
        self.assert_mount_agrees(root, "clock=cycles")

    def test_clocks_of_any_frequency_and_offset(self):
        for clock, cycles, wanted in (
            ("freq = 32768; offset_s = 5; offset = 16384;", 32768, "[6.500000000]"),
            ("freq = 1; offset_s = 0;", 2**40, f"[{2**40}.000000000]"),
            ("freq = 1000; offset_s = -10;", 500, "[-9.500000000]"),
        ):
            metadata = COUNTER.replace("freq = 1000000000; offset_s = 1700000000;", clock)
            trace = self.write(metadata, s=packet([struct.pack("<BQI", 1, cycles, 0)]))
            self.assertEqual(self.cat(trace, options="clock=seconds").split()[0], wanted)


main()
