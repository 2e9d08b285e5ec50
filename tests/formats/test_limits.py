#!/usr/bin/env python3
"""Each limit is refused at once and by name, under a cap on memory and on time."""

import bz2
import json
import os
import struct

import schemes
from harness import TraceTest, main
from plain import bare
from random_schema import json_sequence

BYTE = {"type": "fixed-length-unsigned-integer", "length": 8, "byte-order": "little-endian"}
PREAMBLE = {"type": "preamble", "version": 2}


def ctf2_with(aliases, name):
    return json_sequence(
        PREAMBLE,
        *({"type": "field-class-alias", "name": n, "field-class": c} for n, c in aliases),
        {"type": "data-stream-class"},
        {"type": "event-record-class", "payload-field-class": name},
    )


class Limits(TraceTest):
    def refusal(self, trace):
        return self.ctffs("check", trace, "-o", "threads=2", status=1, most_mib=128).stdout.decode()

    def test_metadata_of_256_mib(self):
        trace = self.write(bare("u8 a;"))
        os.truncate(trace / "metadata", 2**28 + 1)
        self.assertIn("256 MiB", self.refusal(trace))

    def test_types_nested_256_deep(self):
        def nested(depth):
            return bare("struct { " * depth + "u8 a;" + " } s;" * depth)

        self.ctffs("check", self.write(nested(250), s=b"\1"))
        chain = "typedef u8 t0;" + "".join(f"typedef t{i} t{i + 1}[1];" for i in range(9999))
        array = {"type": "static-length-array", "length": 1}
        for metadata in (
            nested(257),
            nested(100000),
            bare("t9999 a;", chain),
            bare("u8 a" + "[1]" * 9999 + ";"),
            json_sequence(PREAMBLE) + "\x1e" + "[" * 100000,
            '["CTF 2", ' + '{"a":' * 100000,
            ctf2_with(
                [
                    ("t0", BYTE),
                    *((f"t{i + 1}", {**array, "element-field-class": f"t{i}"}) for i in range(999)),
                ],
                "t999",
            ),
        ):
            self.assertIn("256", self.refusal(self.write(metadata)))

    def test_aliases_that_multiply(self):
        tsdl = "typedef u8 t0;" + "".join(
            f"typedef struct {{ t{i} a; t{i} b; }} t{i + 1};" for i in range(60)
        )
        pairs = [
            (
                f"t{i + 1}",
                {
                    "type": "structure",
                    "member-classes": [{"name": n, "field-class": f"t{i}"} for n in "ab"],
                },
            )
            for i in range(60)
        ]
        proposal = [
            "CTF 2",
            {"fragment": "field-type-alias", "name": "t0", "field-type": {"field-type": "string"}},
            *(
                {
                    "fragment": "field-type-alias",
                    "name": f"t{i + 1}",
                    "field-type": {
                        "field-type": "struct",
                        "fields": [{"name": n, "field-type": f"t{i}"} for n in "ab"],
                    },
                }
                for i in range(60)
            ),
        ]
        for metadata in (
            bare("t60 a;", tsdl),
            ctf2_with([("t0", BYTE), *pairs], "t60"),
            json.dumps(proposal),
        ):
            self.assertIn("limit", self.refusal(self.write(metadata, s=b"\0")))

    def test_a_wide_type_in_too_many_classes(self):
        tsdl = "typedef u8 t0;" + "".join(
            f"typedef struct {{ t{i} a; t{i} b; }} t{i + 1};" for i in range(15)
        )
        header = "stream { event.header := struct { u8 id; }; };"
        classes = "".join(
            f"event {{ name = e{n}; id = {n}; fields := struct {{ t15 a; }}; }};"
            for n in range(1, 50)
        )
        refusal = self.refusal(self.write(bare("u8 a;", tsdl + header) + classes))
        self.assertIn("the classes pass the limit of 128 MiB", refusal)

    def test_a_number_of_more_than_2_to_the_30_bits(self):
        trace = self.write(bare(f"integer {{ size = {2**30 + 8}; }} a;"))
        self.assertIn(f"a size of {2**30 + 8} bits passes the limit", self.refusal(trace))

    def test_a_length_is_checked_against_what_remains(self):
        for element in ("u8", "string", "struct { u8 m; u8 b[m]; }"):
            trace = self.write(
                bare(f"u64 n; {element} a[n];"), s=struct.pack("<Q", 2**63) + bytes(9)
            )
            self.assertIn(f"has the length {2**63}", self.refusal(trace))

    def test_an_event_that_renders_to_256_mib(self):
        for fields in (
            "u64 n; struct { } a[n];",
            "u64 n; struct { } a[n][n];",
            "u64 n; struct { } a[99999][99999][99999];",
        ):
            self.assertIn(
                "256 MiB", self.refusal(self.write(bare(fields), s=struct.pack("<Q", 2**40)))
            )

    def test_events_of_size_zero_do_not_loop(self):
        for fields in ("", "struct { } a;", "u8 a[0];"):
            self.assertIn("no bits", self.refusal(self.write(bare(fields), s=b"\0")))

    def test_packets_of_one_byte(self):
        sized = "stream { packet.context := struct { u8 packet_size; }; };"
        trace = self.write(bare("u8 a;", sized), s=b"\10" * 20_000_000)
        result = self.ctffs("check", trace, "-o", "threads=2", status=1, most_mib=256)
        self.assertIn(b"limit of 2^20", result.stdout)

    def test_files_share_the_limit_on_packets_whatever_the_threads(self):
        sized = "stream { packet.context := struct { u8 packet_size; }; };"
        trace = self.write(bare("u8 a;", sized), **{name: b"\10" * 500_000 for name in "abc"})
        one, many = (
            self.ctffs("check", trace, "-o", f"threads={threads}", status=1, most_mib=256).stdout
            for threads in (1, 3)
        )
        self.assertEqual(one.count(b"limit of 2^20"), 3)
        self.assertEqual(one, many)

    def test_one_file_may_use_the_part_of_the_limit_that_the_others_leave(self):
        sized = "stream { packet.context := struct { u8 packet_size; }; };"
        trace = self.write(bare("u8 a;", sized), a=b"\10", b=b"\10" * 800_000, c=b"\10")
        self.assertIn("packets: 800002\n", self.cat(trace, "summary.txt"))

    def test_a_packet_that_unpacks_to_1_gib(self):
        stream = schemes.wrap(bz2.compress(bytes(2**24)) * 65, compression=1)
        self.assertIn("1 GiB", self.refusal(self.write(schemes.metadata(), s=stream)))


main()
