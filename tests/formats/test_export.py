#!/usr/bin/env python3
"""`ctf/`: selections as CTF 1.8 traces, read back by ctffs and by babeltrace2."""

import os
import random
import re
import struct
import tempfile
from pathlib import Path

from harness import TraceTest, main, needs_fuse, needs_peer
from plain import COUNTER, EPOCH_NS, MAGIC, bare, event, metadata, packet, tick, ticks
from random_schema import CTF2, PROPOSAL, TSDL, json_sequence
from random_trace import random_trace

SEEDS = range(int(os.environ.get("CTFFS_SEEDS_TRIED", "25")))
U8 = {"type": "fixed-length-unsigned-integer", "length": 8, "byte-order": "little-endian"}


def structure(members):
    return {
        "type": "structure",
        "member-classes": [{"name": n, "field-class": c} for n, c in members.items()],
    }


def ctf2(members, **more):
    """Returns CTF 2 metadata with no headers, and one class that has these members."""
    return json_sequence(
        {"type": "preamble", "version": 2},
        {"type": "data-stream-class"},
        {
            "type": "event-record-class",
            "name": "e",
            "payload-field-class": structure(members),
            **more,
        },
    )


def as_exported(value):
    """Returns a value of the random schemas as it reads after an export."""
    if isinstance(value, bool):
        return {"value": int(value), "labels": [str(value).lower()]}
    if isinstance(value, list):
        return [as_exported(item) for item in value]
    if isinstance(value, dict):
        return {name: as_exported(item) for name, item in value.items()}
    return value


def files_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


class Export(TraceTest):
    def export(self, trace, selection="", status=0, **more):
        """Exports a selection, and makes sure that `ctffs check` finds only losses in it."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch)) / "ctf"
        self.ctffs("cp", trace, f"events/{selection}/ctf", folder, status=status, **more)
        for line in self.ctffs("check", folder).stdout.decode().splitlines():
            self.assertRegex(line, "warning: (the tracer discarded|.* missing|.* no streams)")
        return folder

    def peer(self, trace, *flags):
        return self.execute("timeout", "20", "babeltrace2", "--color=never", *flags, trace)

    def assert_peer_prints(self, folder, text):
        self.assertEqual(self.peer(folder).stdout.decode(), text)

    def assert_payload(self, source_metadata, stream, *expected):
        folder = self.export(self.write(source_metadata, stream=stream))
        self.assertEqual(self.payloads(folder), list(expected))
        self.assert_peer_prints(folder, self.cat(folder))

    @needs_peer
    def test_random_schemas_and_values_read_back(self):
        for language in (TSDL, CTF2, PROPOSAL):
            for seed in SEEDS:
                source_metadata, stream, events = random_trace(language, seed)
                with self.subTest(language=language, seed=seed):
                    folder = self.export(self.write(source_metadata, stream=stream))
                    self.assertEqual(
                        [(e["name"], e["time_ns"], e["payload"]) for e in self.events(folder)],
                        [(n, t, as_exported(p)) for n, t, p in sorted(events, key=lambda e: e[1])],
                    )
                    self.assert_peer_prints(folder, self.cat(folder))

    @needs_peer
    def test_types_that_ctf_1_8_lacks_keep_their_values(self):
        fixed = {"byte-order": "big-endian", "alignment": 8}
        real = {"type": "fixed-length-floating-point-number", **fixed}
        quad = (0x3FFF << 112) + 1
        for name, (field, stream, expected) in {
            "half": ({**real, "length": 16}, b"\x3e\0", 1.5),
            "quad": (
                {**real, "length": 128},
                quad.to_bytes(16, "big"),
                {"value": 1, "bits": [quad >> 64, 1]},
            ),
            "wide": (
                {"type": "fixed-length-signed-integer", "length": 72, **fixed},
                b"\xff" * 8 + b"\xfe",
                [2**64 - 1, 2**64 - 2],
            ),
            "blob": ({"type": "static-length-blob", "length": 3}, b"\1\0\xff", [1, 0, 255]),
            "utf16": (
                {"type": "null-terminated-string", "encoding": "utf-16le"},
                "é€\0".encode("utf-16le"),
                "é€",
            ),
            "flags": (
                {**U8, "type": "fixed-length-bit-map", "flags": {"a": [[0, 0]], "b": [[2, 3]]}},
                b"\4",
                {"value": 4, "labels": ["b"]},
            ),
        }.items():
            with self.subTest(name):
                self.assert_payload(ctf2({"x": field}), stream, {"x": expected})

    @needs_peer
    def test_a_variable_length_integer_is_wide_only_if_a_value_is(self):
        varint = {"type": "variable-length-unsigned-integer"}
        self.assert_payload(
            ctf2({"a": varint, "b": varint}),
            b"\5\6" + b"\7" + b"\x81" + b"\x80" * 9 + b"\1",
            {"a": 5, "_b_length": 1, "b": [6]},
            {"a": 7, "_b_length": 2, "b": [2**6, 1]},
        )

    @needs_peer
    def test_labels_end_where_trace_compass_does_unless_a_value_needs_more(self):
        most = 2**63 - 1
        u64 = {**U8, "length": 64, "mappings": {"low": [[0, 1]], "rest": [[2, 2**64 - 1]]}}
        s64 = {**u64, "type": "fixed-length-signed-integer", "mappings": {"rest": [[~most, 0]]}}
        flags = {"low": [[0, 0]], "rest": [[63, 63]]}
        bit_map = {**U8, "length": 64, "type": "fixed-length-bit-map", "flags": flags}
        for field, value, label, bound in (
            (u64, most, "rest", most),
            (u64, most + 1, "rest", 2**64 - 1),
            (s64, -most, "rest", most),
            (s64, ~most, "rest", 2**63),
            (bit_map, 1, "low", 1),
            (bit_map, 2**63, "rest", 2**63),
        ):
            stream = struct.pack("<Q", value % 2**64)
            self.assert_payload(
                ctf2({"x": field}), stream, {"x": {"value": value, "labels": [label]}}
            )
            text = (self.export(self.write(ctf2({"x": field}), s=stream)) / "metadata").read_text()
            self.assertEqual(max(map(int, re.findall(r"(\d+)(?:,| \.\.\.)", text))), bound)

    @needs_peer
    def test_a_late_packet_context_can_need_a_wide_label_too(self):
        source = """/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
            typealias integer { size = 64; } := u64;
            stream { packet.context := struct { u64 packet_size;
                enum : u64 { low, rest = 1 ... 18446744073709551615 } mode; }; };
            event { name = e; fields := struct { u64 n; }; };"""
        trace = self.write(source, s=struct.pack("<6Q", 192, 0, 1, 192, 2**63, 2))
        self.assert_peer_prints(self.export(trace), self.cat(trace))

    @needs_peer
    def test_optionals_and_untagged_variants_get_a_tag(self):
        selector = {"selector-field-location": {"path": ["n"]}}
        optional = {
            "type": "optional",
            "field-class": U8,
            "selector-field-ranges": [[1, 1]],
            **selector,
        }
        options = [{"field-class": U8, "selector-field-ranges": [[i, i]]} for i in range(2)]
        variants = {
            "type": "static-length-array",
            "length": 1,
            "element-field-class": {"type": "variant", "options": options, **selector},
        }
        self.assert_payload(
            ctf2({"n": U8, "o": optional, "v": variants}),
            b"\1\7\2" + b"\0\3",
            {
                "n": 1,
                "_o_tag": {"value": 0, "labels": ["present"]},
                "o": {"present": 7},
                "v": [{"tag": {"value": 1, "labels": ["_1"]}, "value": {"1": 2}}],
            },
            {
                "n": 0,
                "_o_tag": {"value": 1, "labels": ["absent"]},
                "o": {"absent": {}},
                "v": [{"tag": {"value": 0, "labels": ["_0"]}, "value": {"0": 3}}],
            },
        )

    @needs_peer
    def test_any_name_becomes_an_identifier(self):
        names = ["a b", "a-b", "struct", "_x", "x", "1", "é", "", "Bool"]
        shown = ["a_b", "a_b_2", "struct", "_x", "x", "1", "__", "unnamed", "Bool"]
        self.assert_payload(
            ctf2(dict.fromkeys(names, U8)), bytes(range(9)), {n: i for i, n in enumerate(shown)}
        )

    @needs_peer
    def test_lengths_and_tags_are_found_from_anywhere(self):
        before = """stream { event.header := struct { u8 n; };
            event.context := struct { enum : u8 { a, b } k; u8 m; }; };"""
        fields = """u8 h[stream.event.header.n]; u8 c[stream.event.context.m]; u8 n;
            struct { u8 n; u8 far[event.fields.n]; } s[1];
            variant <stream.event.context.k> { u8 a; u16 b; } v;"""
        self.assert_payload(
            bare(fields, before),
            bytes([2, 1, 1, 10, 11, 12, 1, 9, 13, 1, 1]),
            {
                "h": [10, 11],
                "c": [12],
                "n": 1,
                "s": [{"n": 9, "far": [13]}],
                "_v_tag": {"value": 1, "labels": ["b"]},
                "v": {"b": 257},
            },
        )

    @needs_peer
    def test_an_event_may_end_within_a_byte(self):
        start = "enum : u8 { a } k; u8 n; integer { size = 3; } b; "
        for tail in (
            "",
            "struct {} e;",
            "u8 s[n];",
            "variant <k> { u8 a; } v[n];",
            "struct { variant <k> { u8 a; } v[n]; } s;",
        ):
            with self.subTest(tail):
                source = metadata(e=f"{start}{tail} ")
                one = bytearray(packet([event(1, b"\0\0\5")]))
                if "u8 s" not in tail:
                    struct.pack_into("<Q", one, 24, 8 * len(one) - 5)
                trace = self.write(source, stream=one)
                self.assertIn("b = 5", self.cat(trace))
                self.assert_peer_prints(self.export(trace), self.cat(trace))

    @needs_peer
    def test_clocks_environment_and_log_levels_are_kept(self):
        source = COUNTER.replace("id = 1;", 'id = 1; loglevel = 4; model.emf.uri = "u:\\"x\\"";')
        source = source.replace(
            "freq = 1000000000;", "freq = 32768; offset = 5; precision = 2; absolute = true;"
        )
        source += 'env { hostname = "h"; domain = "ust"; procname = "p"; vpid = 3; n = -1; };'
        trace = self.write(source, stream=ticks(2))
        folder = self.export(trace)
        for flags in (["--fields=all"], ["--clock-cycles"]):
            self.assertEqual(self.peer(folder, *flags).stdout, self.peer(trace, *flags).stdout)
        self.assertRegex(self.cat(folder, "metadata.txt"), r"(?s)n = -1;.*precision = 2;")

    @needs_peer
    def test_a_clock_that_babeltrace2_cannot_count_starts_at_zero(self):
        folder = self.export(self.write(COUNTER.replace("1700000000", str(10**18)), s=ticks(1)))
        self.assertIn(b"[0.000001000]", self.peer(folder, "--clock-seconds").stdout)
        self.assertIn(f"offset_s was {10**18}", self.cat(folder, "metadata.txt"))

    def test_nothing_of_other_events_is_in_a_cut(self):
        text = "integer { size = 8; align = 8; encoding = UTF8; } s[12];"
        events = [event(1, b"kept\0SECRET1"), event(2, b"SECRET2\0", 2), event(3, b"last\0SECRET3")]
        stream = packet(events, size=256).ljust(256, b"\0")[:-7] + b"SECRET4"
        trace = self.write(metadata(shown=text, SECRET5="string s;"), stream=stream)
        folder = self.export(trace, "where/name=shown")
        self.assertEqual(self.payloads(folder), [{"s": "kept"}, {"s": "last"}])
        self.assertNotIn(b"SECRET", b"".join(files_of(folder).values()))

    @needs_peer
    def test_losses_within_the_selection_are_kept(self):
        counters = [(0, 0), (1, 5), (2, 5), (3, 5), (6, 5), (7, 12), (8, 12)]
        stream = b"".join(
            packet([tick(2 * i), tick(2 * i + 1)], *c) for i, c in enumerate(counters)
        )
        trace = self.write(COUNTER, stream=stream)

        def losses(folder):
            return re.findall(rb"discarded \d+ \w+ between \S+ and \S+", self.peer(folder).stderr)

        early, *late = losses(trace)
        self.assertEqual(len(late), 2)
        self.assertEqual(losses(self.export(trace)), [early, *late])
        self.assertEqual(losses(self.export(trace, "where/n=13")), [early, *late])
        self.assertEqual(losses(self.export(trace, f"by-time/{EPOCH_NS + 8500}ns..")), late)
        self.assertEqual(losses(self.export(trace, f"by-time/..{EPOCH_NS + 5500}ns")), [early])

    def test_the_parts_hold_each_loss_once(self):
        stream = b"".join(packet([tick(i)], i, discarded=i) for i in range(9))
        trace = self.write(COUNTER, stream=stream)
        parts = [
            self.table(self.export(trace, f"parts/{k}-of-3"), "packets.tsv") for k in (1, 2, 3)
        ]
        self.assertEqual(sum(int(row["events"]) for part in parts for row in part), 9)
        self.assertEqual(sum(int(row["discarded"]) for part in parts for row in part), 8)

    @needs_peer
    def test_time_that_runs_backwards_begins_a_new_stream(self):
        order = [5, 6, 1, 7, 2, 8, 0, 9]
        folder = self.export(self.write(COUNTER, s=packet([tick(n) for n in order])))
        self.assertEqual(sorted(files_of(folder)), ["metadata", "s", "s-2", "s-3", "s-4"])
        self.assertEqual([payload["n"] for payload in self.payloads(folder)], sorted(order))
        self.assert_peer_prints(folder, self.cat(folder))

    def test_time_that_runs_backwards_too_often_is_refused(self):
        def falling(count):
            return self.write(COUNTER, s=packet([tick(n) for n in range(count, 0, -1)]))

        self.assertEqual(len(self.events(self.export(falling(1000), most_mib=256))), 1000)
        result = self.ctffs("ls", falling(1001), "events/ctf", status=1, most_mib=256)
        self.assertIn(b"limit of 1000 files", result.stderr)

    @needs_peer
    def test_a_damaged_trace_is_repaired(self):
        stream = ticks(4)
        stream[128:132] = b"junk"
        trace = self.write(COUNTER, stream=stream[:-30])
        folder = self.export(trace, status=1)
        self.assertEqual(
            [p["n"] for p in self.payloads(folder)], [0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14]
        )
        self.assert_peer_prints(folder, self.cat(trace, status=1))

    @needs_peer
    def test_several_traces_keep_their_directories_and_their_order_in_ties(self):
        def named(host):
            return (
                COUNTER.replace("offset_s", "absolute = true; offset_s")
                + f'env {{ hostname = "{host}"; }};'
            )

        files = {f"{name}/metadata": named(name[0]) for name in ("a/x", "b", "c")}
        files |= {f"{name}/{s}": ticks(1) for name in ("a/x", "b", "c") for s in "st"}
        trace = self.write(**files)
        folder = self.export(trace)
        self.assertEqual(sorted(files_of(folder)), sorted(files))
        self.assert_peer_prints(folder, self.cat(trace))
        self.assertEqual(self.cat(folder), self.cat(trace))

    @needs_peer
    def test_streams_with_no_clock_become_a_trace_of_their_own(self):
        source = COUNTER.replace("id = 1;", "id = 1; stream_id = 0;") + (
            "stream { id = 1; }; event { name = bare; stream_id = 1; fields := struct { u8 n; }; };"
        )
        folder = self.export(self.write(source, a=ticks(1), b=struct.pack("<IIB", MAGIC, 1, 7)))
        self.assert_peer_prints(folder / "untimed", "bare: { n = 7 }\n")
        self.assert_peer_prints(folder / "timed", self.cat(self.write(COUNTER, a=ticks(1))))

    def test_a_plan_that_outgrows_its_memory_gives_the_same_events(self):
        trace = self.write(bare("u8 n;"), stream=b"\0\1" * 1_500_000 + b"\2\0")
        folder = self.export(trace, "where/n!=0", most_mib=256)
        self.assertEqual((folder / "stream").read_bytes().count(b"\0\0\1"), 1_500_000)
        self.assertEqual(self.cat(folder, "events/where/n!=1/all.txt"), "e: { n = 2 }\n")

    @needs_peer
    def test_an_empty_selection_is_a_trace_with_no_streams(self):
        folder = self.export(self.write(COUNTER, stream=ticks(1)), "where/n=99")
        self.assertEqual(list(files_of(folder)), ["metadata"])
        self.assert_peer_prints(folder, "")

    def test_a_cut_is_reproducible_and_has_its_own_uuid(self):
        trace = self.write(COUNTER, stream=ticks(3))
        cuts = [files_of(self.export(trace, f"where/{test}")) for test in ("n>2", "n>2", "n>=3")]
        self.assertEqual(cuts[0], cuts[1])
        self.assertNotEqual(cuts[0]["stream"][4:20], cuts[2]["stream"][4:20])

    @needs_fuse
    def test_a_mount_serves_exact_sizes_and_any_range(self):
        rng = random.Random(1)
        streams = {
            f"s{s}": b"".join(
                packet(
                    [
                        event(
                            10**6 * p + 2 * i + s,
                            b"x" * rng.randrange(400) + b"\0" + bytes([i % 3]),
                        )
                        for i in range(count)
                    ],
                    p,
                )
                for p, count in enumerate([3000, 1, 40, 2500, 7])
            )
            for s in range(2)
        }
        trace = self.write(metadata(e="string s; u8 k;"), **streams)
        folder = self.export(trace, "where/k!=1")
        self.assertEqual(self.cat(folder), self.cat(trace, "events/where/k!=1/all.txt"))
        with self.mounted(trace) as point:
            self.assertNotIn("ctf", os.listdir(point / "events"))
            for name, data in files_of(folder).items():
                with (point / "events/where/k!=1/ctf" / name).open("rb", buffering=0) as file:
                    self.assertEqual(os.fstat(file.fileno()).st_size, len(data))
                    for offset in rng.sample(range(len(data)), 10):
                        self.assertEqual(
                            os.pread(file.fileno(), 9000, offset), data[offset:][:9000]
                        )
            self.assertEqual(files_of(point / "events/where/k!=1/ctf"), files_of(folder))
            # More exports than are kept in memory make the first one be planned again.
            for count in range(8):
                self.assertEqual(len(os.listdir(point / f"events/where/k<{count + 1}/ctf")), 3)
            self.assertEqual(
                files_of(point / "events/where/k<1/ctf"), files_of(self.export(trace, "where/k<1"))
            )


main()
