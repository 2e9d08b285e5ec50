#!/usr/bin/env python3
"""Tests what a TRACE argument means: files, several inputs, clock offsets and `intersect`."""

import os
import resource
import shutil
import struct
import subprocess

from harness import CTFFS, TraceTest, main, needs_fuse, needs_peer
from plain import COUNTER, EPOCH_NS, event, packet, ticks

ABSOLUTE = COUNTER.replace("name = c;", "name = c; absolute = true;")


def stream(*times, n=0, span=None):
    return packet([event(time, struct.pack("<I", n)) for time in times], span=span)


def described(uuid=None, **env):
    """Returns metadata with the UUID that starts with one digit, and with these `env` entries."""
    entries = "".join(f"{name} = {value}; " for name, value in env.items())
    stated = f'uuid = "{uuid}0000000-0000-0000-0000-000000000000";' if uuid else ""
    return ABSOLUTE.replace("major = 1;", "major = 1; " + stated) + f"env {{ {entries} }};\n"


class Inputs(TraceTest):
    def traces(self, **numbers):
        """Writes a trace under each name, with one event at 1000 ns that holds the number."""
        files = {f"{name}/metadata": ABSOLUTE for name in numbers}
        return self.write(
            **files, **{f"{name}/s": stream(1000, n=n) for name, n in numbers.items()}
        )

    def seen(self, trace, options):
        return [
            (row["stream"], row["time_ns"] - EPOCH_NS)
            for row in self.events(trace, options=options)
        ]

    def test_a_file_means_the_trace_that_it_belongs_to(self):
        trace = self.write(COUNTER, s=ticks(1), t=ticks(1))
        for name in ("metadata", "s"):
            self.assertEqual(self.cat(trace / name), self.cat(trace))

    def test_any_other_file_is_refused_by_name(self):
        others = {"notes.txt": "Some notes.\n", "t.tar.gz": b"\1\2", ".hidden": ticks(1)}
        beside = self.write(COUNTER, s=ticks(1), **others)
        above = self.write(**{"t/metadata": COUNTER, "t/s": ticks(1)}, **others)
        for path in (folder / name for folder in (beside, above) for name in others):
            result = self.ctffs("cat", path, status=1)
            self.assertEqual(result.stdout, b"")
            self.assertIn(f"{path}: it is no archive, and neither", result.stderr.decode())

    def test_a_trace_without_streams_is_warned_of(self):
        warning = "metadata:1: warning: the trace has metadata but no streams\n"
        self.assertEqual(self.cat(self.write(COUNTER), "problems.txt"), warning)
        self.assertEqual(self.ctffs("check", self.write(COUNTER)).stdout.decode(), warning)
        self.assertIn(warning, self.cat(self.write(COUNTER, notes="Text.\n"), "problems.txt"))
        two = self.write(**{"a/metadata": COUNTER, "a/s": ticks(1), "b/metadata": COUNTER})
        self.assertEqual(self.cat(two, "problems.txt"), "b/" + warning)

    def test_inputs_are_named_by_what_tells_them_apart(self):
        root = self.traces(**{"a": 1, "b": 2, "x/t": 3, "y/t": 4})
        self.assertEqual(self.seen(root / "b", f"add={root}/a"), [("a/s", 1000), ("b/s", 1000)])
        self.assertEqual(
            self.seen(root / "x/t/metadata", f"add={root}/y/t"), [("x/t/s", 1000), ("y/t/s", 1000)]
        )

    def test_an_input_that_occurs_twice_is_read_once(self):
        root = self.traces(a=1, b=2)
        for first, second in ((root, root), (root, root / "a"), (root / "a", root)):
            self.assertEqual(len(self.seen(first, f"add={second}")), 2)

    def test_the_input_at_fault_is_named(self):
        good = self.traces(a=1)
        for bad, cause in ((self.write(), "no trace"), (self.scratch / "absent", "No such file")):
            result = self.ctffs("cat", good, "-o", f"add={bad}", status=1)
            self.assertTrue(result.stderr.decode().startswith(f"ctffs: {bad}: {cause}"), result)

    def test_a_directory_and_an_archive_together(self):
        root = self.traces(a=1, b=2)
        archive = shutil.make_archive(root / "b", "gztar", root / "b")
        self.assertEqual(
            self.seen(root / "a", f"add={archive}"), [("a/s", 1000), ("b.tar.gz/s", 1000)]
        )

    @needs_peer
    def test_ties_are_ordered_as_babeltrace2_orders_them(self):
        kinds = {
            "plain": described(),
            "same": described(),
            "host_a": described(hostname='"zed"'),
            "host_z": described(hostname='"alpha"'),
            "uuid_a": described(2),
            "uuid_z": described(1),
        }
        root = self.write(
            **{f"{name}/metadata": text for name, text in kinds.items()},
            **{
                f"{name}/{file}": stream(1000, n=10 * i + j)
                for i, name in enumerate(kinds)
                for j, file in enumerate("pq")
            },
        )
        first, *more = (root / name for name in reversed(kinds))
        options = ",".join(f"add={path}" for path in more)
        self.assertEqual(self.cat(root), self.execute("babeltrace2", root).stdout.decode())
        self.assertEqual(
            self.cat(first, options=options),
            self.execute("babeltrace2", first, *more).stdout.decode(),
        )

    def test_an_offset_shifts_the_traces_that_match(self):
        root = self.traces(**{"a": 1, "b/kernel": 2, "b/ust": 3})
        for options, wanted in (
            ("offset=a:1us", [("b/kernel/s", 1000), ("b/ust/s", 1000), ("a/s", 2000)]),
            (
                "offset=b/:-1s",
                [("b/kernel/s", 1000 - 10**9), ("b/ust/s", 1000 - 10**9), ("a/s", 1000)],
            ),
            (
                "offset=*:5ns,offset=*ust:-7ns",
                [("b/ust/s", 998), ("a/s", 1005), ("b/kernel/s", 1005)],
            ),
            (f"offset={root}/a:1ns", [("b/kernel/s", 1000), ("b/ust/s", 1000), ("a/s", 1001)]),
        ):
            self.assertEqual(self.seen(root, options), wanted, options)
        self.assertEqual(self.seen(root / "a", "offset=a:1ns"), [("s", 1001)])

    def test_an_offset_is_exact_on_a_slow_clock(self):
        trace = self.write(COUNTER.replace("freq = 1000000000", "freq = 1000"), s=stream(2))
        self.assertEqual(self.seen(trace, "offset=*:3ns"), [("s", 2_000_003)])

    def test_an_offset_that_matches_nothing_is_refused(self):
        result = self.ctffs("cat", self.traces(alpha=1), "-o", "offset=alhpa:1s", status=1)
        self.assertRegex(result.stderr, b"`alhpa` matches no trace.*`alpha`")

    @needs_fuse
    def test_each_offset_has_its_own_cached_index(self):
        root = self.traces(a=1, b=2)
        for options in ("", "offset=a:100s", "offset=b:100s", "intersect", ""):
            with self.mounted(root, options) as point:
                shown = (point / "events/all.txt").read_text()
            self.assertEqual(shown, self.cat(root, options=options + ",nocache"), options)

    def test_intersect_keeps_the_time_that_all_streams_of_a_trace_cover(self):
        root = self.write(
            **{"a/metadata": ABSOLUTE, "a/s": stream(1, 3, 5, 7), "a/t": stream(4, span=(3, 6))},
            **{"b/metadata": ABSOLUTE, "b/s": stream(9)},
        )
        self.assertEqual(
            self.seen(root, "intersect"), [("a/s", 3), ("a/t", 4), ("a/s", 5), ("b/s", 9)]
        )

    def test_intersect_ends_the_streams_of_an_old_lttng_at_their_last_event(self):
        for minor, times in ((10, [3, 4]), (11, [3, 4, 5])):
            text = described(tracer_name='"lttng-ust"', tracer_major=2, tracer_minor=minor)
            trace = self.write(text, s=stream(1, 3, 5, 7), t=stream(4, span=(3, 6)))
            self.assertEqual([time for _, time in self.seen(trace, "intersect")], times)

    def test_an_empty_intersection_is_explained(self):
        trace = self.write(ABSOLUTE, s=stream(1, 2), t=stream(3, 4))
        self.assertEqual(self.seen(trace, "intersect"), [])
        self.assertIn("no time in common", self.cat(trace, "problems.txt", "intersect"))

    def test_more_streams_than_descriptors(self):
        def limit_descriptors():
            resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

        trace = self.write(COUNTER, **{f"s_{i}": ticks(2) for i in range(200)})
        command = [CTFFS, "cat", trace, "-o", "nocache"]
        output = subprocess.check_output(command, preexec_fn=limit_descriptors, timeout=60)
        self.assertEqual(output.count(b"\n"), 200 * 8)

    @needs_fuse
    def test_a_copy_that_is_moved_into_place_repairs_a_stream(self):
        trace = self.write(COUNTER, s=ticks(3), **{".copy": ticks(3)})
        wanted = self.cat(trace)
        with self.mounted(trace, "nocache") as point:
            os.truncate(trace / "s", 0)
            self.assertRaises(OSError, (point / "events/all.txt").read_text)
            (trace / ".copy").rename(trace / "s")
            self.assertEqual((point / "events/all.txt").read_text(), wanted)


main()
