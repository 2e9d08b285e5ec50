#!/usr/bin/env python3
"""`ctffs convert` gives what babeltrace2 gives for the same command line."""

import struct

from harness import CTFFS, TraceTest, main, needs_fuse, needs_peer
from plain import COUNTER, PACKET_BYTES, bare, event, packet, tick, ticks

ENVIRONMENT = 'env { hostname = "h"; domain = "ust"; procname = "p"; vpid = 7; };\n'


def at(*times):
    return packet([event(time, struct.pack("<I", time % 1000)) for time in times])


@needs_peer
class AgainstThePeer(TraceTest):
    def assert_same(self, *arguments, lines=None):
        theirs = self.execute("babeltrace2", *arguments)
        ours = self.ctffs("convert", *arguments)
        self.assertEqual(ours.stdout, theirs.stdout, arguments)
        if lines is not None:
            self.assertEqual(ours.stdout.count(b"\n"), lines, arguments)
        return ours, theirs

    def test_flags_that_shape_the_text(self):
        trace = self.write(COUNTER + ENVIRONMENT, s=ticks(2))
        self.environment["TZ"] = "IST-5:30"
        for flags in (
            "--clock-cycles --clock-seconds",
            "--clock-seconds --clock-date --no-delta",
            "--clock-date --clock-gmt",
            "--clock-offset -5 --clock-offset-ns=7 --clock-force-correlate",
            "-f trace:domain -f loglevel -n all",
            "-l W --omit-home-plugin-path convert -i ctf -o text --names=none --color=always",
        ):
            self.assert_same(*flags.split(), trace, lines=8)
        self.environment["BABELTRACE_TERM_COLOR"] = "always"
        self.assertIn(b"\x1b[", self.assert_same("-n", "all", trace)[0].stdout)
        self.assert_same("--color=never", trace)

    @needs_fuse
    def test_fields_and_names_as_options_of_a_mount(self):
        trace = self.write(COUNTER + ENVIRONMENT, s=ticks(2))
        options = "fields=trace:domain,loglevel,no_delta,names=scope,header"
        flags = ["--fields=trace:domain,loglevel", "--no-delta", "--names=scope,header"]
        self.assertEqual(
            self.cat(trace, options=options).encode(), self.assert_same(*flags, trace)[1].stdout
        )
        self.assert_mount_agrees(trace, options)

    def test_both_ends_of_a_time_range_are_included(self):
        trace = self.write(COUNTER, s=ticks(3))
        self.environment["TZ"] = "IST-5:30"
        for flags, lines in (
            (["--begin=1700000000.000003", "--end", "1700000000.000005"], 3),
            (["--timerange", "[03:43:20.000002,2023-11-15 03:43:20.000004]"], 3),
            (["--clock-gmt", "--timerange=22:13,22:13:20.000001"], 1),
            (["-b", "2023-11-15"], 12),
            (["-b", "-1.5"], 12),
            (["-e", "5"], 0),
        ):
            self.assert_same(*flags, trace, lines=lines)

    def test_several_inputs_and_their_intersection(self):
        first = self.write(COUNTER, a=at(1, 5, 9), b=at(4, 5, 12))
        second = self.write(COUNTER, a=at(5, 20))
        self.assert_same(first, second, lines=8)
        self.assert_same("--stream-intersection", first, lines=4)

    def test_other_outputs(self):
        trace = self.write(COUNTER, s=ticks(1))
        self.assert_same("-o", "dummy", trace, lines=0)
        self.assert_same("-o", "ctf-metadata", trace)
        self.assertEqual(self.ctffs("convert", trace, "-w", self.scratch / "out").stdout, b"")
        self.assertEqual((self.scratch / "out").read_text(), self.cat(trace))

    def test_a_cut_as_a_new_trace(self):
        trace, cut = self.write(COUNTER, s=ticks(3)), self.scratch / "cut"
        window = ["--begin=1700000000.000003", "--end=1700000000.000007"]
        for written in (cut, cut / "trace-1"):
            result = self.ctffs("convert", trace, *window, "-o", "ctf", "-w", cut)
            self.assertEqual(result.stdout.decode(), f"Created CTF trace `{written}`.\n")
            self.assertEqual(
                self.execute("babeltrace2", written).stdout,
                self.assert_same(*window, trace, lines=5)[1].stdout,
            )

    def test_warnings_of_losses(self):
        stream = b"".join(
            packet([tick(n)], sequence, discarded, size=PACKET_BYTES)
            for n, sequence, discarded in ((0, 0, 0), (1, 1, 3), (2, 4, 3))
        )
        trace = self.write(COUNTER + ENVIRONMENT, s=stream)
        for flags in ([], ["--clock-seconds"], ["--begin=1700000000.0000015"]):
            ours, theirs = self.assert_same(*flags, trace)
            self.assertEqual((ours.stderr, ours.stderr.count(b"WARNING")), (theirs.stderr, 2))


class Alone(TraceTest):
    def test_a_link_named_babeltrace2(self):
        trace, link = self.write(COUNTER, s=ticks(1)), self.scratch / "babeltrace2"
        link.symlink_to(CTFFS)
        self.assertEqual(
            self.execute(link, "--no-delta", "-o", "threads=1", trace).stdout.splitlines()[0],
            b"[22:13:20.000001000] tick: { n = 0 }",
        )

    def test_refusals_name_their_cause(self):
        trace = self.write(COUNTER, s=ticks(1))
        for arguments, cause in (
            (["-c", "sink.text.details", trace], "--component"),
            ([trace, "--params=a=1"], "--params"),
            (["query", "src.ctf.fs"], "`query`"),
            (["-o", "json", trace], "json"),
            (["-o", "ctf", trace], "--output=DIR"),
            (["--begin=noon", trace], "`noon` is no time"),
            (["-b", "2", "-e", "1", trace], "later than"),
            (["-b", "2", self.write(bare("u8 a;"), s=b"\1")], "no clock"),
            (["-w", trace / "s", trace], "does not overwrite"),
        ):
            result = self.ctffs("convert", *arguments, status=1)
            self.assertEqual(result.stdout, b"")
            self.assertIn(cause, result.stderr.decode())


main()
