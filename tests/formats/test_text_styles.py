#!/usr/bin/env python3
"""Every option that shapes the text gives babeltrace2's bytes, and an exact size in a mount."""

import struct

import plain
from harness import TraceTest, main, needs_fuse, needs_peer

ENVIRONMENT = 'env { hostname = "box"; domain = "ust"; procname = "app"; vpid = 42; };\n'
CLASSES = """
event { name = "rich"; id = 1; loglevel = 4; model.emf.uri = "http://example.org/model";
    context := struct { u8 depth; };
    fields := struct {
        enum : u8 { a, b } tag; variant <tag> { u8 a; string b; } v;
        enum : s8 { low = -5 } none; u8 n; struct { s16 x; u8 y[2]; } rows[n];
        integer { size = 16; base = 8; } mode; floating_point { exp_dig = 11; mant_dig = 53; } f;
    }; };
event { name = "empty"; id = 2; fields := struct { }; };
"""
RICH = b"\3\1hi\n\0\7\2" + struct.pack("<h2Bh2BHd", -1, 1, 2, 300, 3, 4, 0o644, 2.5)
# The gaps between these times are below, at and above the limit of a delta of the usual length.
TIMES = [5, 1000, 10**8 + 1000, 10**10 + 10**8 + 999, 2 * 10**10 + 10**8 + 999, 3 * 10**12]
FLAGS = [
    "",
    "--fields=all",
    "--fields=all --names=all",
    "--fields=trace --no-delta",
    "--fields=loglevel,emf --names=none",
    "--fields=trace:domain,trace:vpid --names=header --no-delta",
    "--names=scope,payload --clock-cycles",
    "--names=context,header --clock-cycles",
    "--clock-date --clock-gmt",
    "--clock-date",
    "--clock-seconds",
]


class TextStyles(TraceTest):
    def write_rich(self):
        events = [
            plain.event(time, b"", 2) if i % 2 else plain.event(time, RICH)
            for i, time in enumerate(TIMES)
        ]
        frame = plain.FRAME.replace("u64 packet_seq_num", "u64 cpu_id")
        return self.write(plain.TYPES + frame + ENVIRONMENT + CLASSES, s=plain.packet(events))

    def assert_same_as_peer(self, trace, *more):
        for flags in FLAGS:
            with self.subTest(flags=flags):
                arguments = [*flags.split(), *more, trace]
                self.assertEqual(
                    self.ctffs("convert", *arguments).stdout,
                    self.execute("babeltrace2", *arguments).stdout,
                )

    @needs_peer
    def test_fields_names_and_clocks(self):
        self.environment["TZ"] = "XYZ-5:30"
        self.assert_same_as_peer(self.write_rich())

    @needs_peer
    def test_events_with_no_time_and_no_host(self):
        self.assert_same_as_peer(self.write(plain.bare("u8 a[2];"), s=b"\1\2\3\4"))

    @needs_peer
    def test_colors(self):
        self.environment["BABELTRACE_TERM_COLOR"] = "always"
        for terminal in ("xterm", "xterm-kitty"):
            self.environment["TERM"] = terminal
            self.assert_same_as_peer(self.write_rich(), "--color=always")

    def test_a_line_with_every_field_and_name(self):
        self.assertEqual(
            self.cat(self.write_rich(), options="fields=all,names=all").splitlines()[1],
            "timestamp = 22:13:20.000001000, delta = +0.000000995, trace = box, , "
            "trace:hostname = box, trace:domain = ust, trace:procname = app, trace:vpid = (42), "
            "name = empty, stream.packet.context = { cpu_id = 0 }, event.fields = { }",
        )

    @needs_fuse
    def test_sizes_are_exact_in_a_mount(self):
        for options in ("fields=all,names=all", "names=none,clock=cycles", "names=header,no_delta"):
            self.assert_mount_agrees(self.write_rich(), options)


main()
