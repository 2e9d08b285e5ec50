#!/usr/bin/env python3
"""The drafts, GNU/C bitfields, and the types that only CTF 2 has. Each in both byte orders."""

import json
import struct

from harness import TraceTest, main
from plain import MAGIC, bare
from random_schema import ORDERS, Bits, json_sequence

UUID = bytes(range(16))
UUID_TEXT = "00010203-0405-0607-0809-0a0b0c0d0e0f"
BOTH = {"le": "<", "be": ">"}


def packed(order, *fields):
    """Each field is (bits, value), bytes, or a number of bits to align to."""
    out = Bits(order)
    for field in fields:
        if isinstance(field, bytes):
            out.put_bytes(field)
        elif isinstance(field, int):
            out.align(field)
        else:
            out.put(field[1], field[0])
    return bytes(out.data)


class Drafts(TraceTest):
    def seen(self, trace):
        return [(e["name"], e["time_ns"], e["context"], e["payload"]) for e in self.events(trace)]

    def test_gnu_bitfields_do_not_straddle_their_unit(self):
        for order in BOTH:
            data = packed(
                order, (8, 1), 16, (12, -3), 16, (5, 9), (3, 0), (4, 15), 16, (2, 2), (8, 77)
            )
            declared = "typealias integer { size = 16; align = 16; signed = true; } := short;"
            fields = """u8 first;
                struct { short a:12; short b:5; short :3; short c:4; short :0; short d:2; } s;"""
            trace = self.write(
                bare(
                    fields
                    + "integer { size = 8; align = 1; } z; integer { size = 6; align = 1; } y;",
                    declared,
                    order,
                ),
                s=data,
            )
            self.assertEqual(
                self.payloads(trace),
                [{"first": 1, "s": {"a": -3, "b": 9, "c": -1, "d": -2}, "z": 77, "y": 0}],
            )

    def test_pre_1_8_has_a_short_header_and_no_clock(self):
        for order, e in BOTH.items():
            text = (
                f"typealias integer {{ size = 16; align = 8; }} := u16;\n"
                f"trace {{ major = 0; minor = 1; byte_order = {order}; }};\n"
                "stream { event.header := struct { u16 timestamp; }; };\n"
                "event { name = e; fields := struct { u16 _n; }; };\n"
            ).encode()
            bits = 8 * (35 + len(text))
            metadata = struct.pack(f"{e}I16sIII3x", 0x75D11D57, UUID, 0, bits, bits) + text
            trace = self.write(metadata, s=struct.pack(f"{e}4H", 65000, 1, 10, 2))
            self.assertEqual(
                self.seen(trace), [("e", 65000, {}, {"n": 1}), ("e", 65546, {}, {"n": 2})]
            )
            self.assertIn("CTF pre-1.8", self.cat(trace, "summary.txt"))
            self.assertIn("a draft", self.refusal(trace))
            self.assertEqual(self.cat(trace, "problems.txt"), "")

    def test_proposal_1_6(self):
        text = f"""
            trace {{ major = 1; minor = 6; uuid = "{UUID_TEXT}"; word_size = 32; }};\0
            typedef integer {{ size = 16; signed = true; align = 8; }} half a word;\0
            typedef gcc_bitfield {{ unit_type = uint8_t; size = 6; }} six;\0
            enum <uint8_t> level {{ low, high = 2 ... 5, "too high" }};\0
            stream {{ id = 1;
                event {{ header_type = event_header_1; header_type_ext = event_header_1_ext; }};
                packet {{ context_type = struct {{
                    uint16_t content_size; uint16_t packet_size; }}; }}; }};\0
            stream {{ id = 2;
                event {{ header_type = event_header_2; header_type_ext = event_header_2_ext;
                context_type = struct {{ uint8_t pid; }}; }}; }};\0
            event {{ name = a; id = 3; stream = 1; fields = struct {{
                half a word h; unsigned long l; enum level v; six x; six y;
                uint8_t list[uint8_t]; }}; }};\0
            event {{ name = b; id = 70000; stream = 2; fields = struct {{
                array {{ length = 2; elem_type = string; }} names;
                uint16_t gone; }}; }};\0""".encode()
        for order, e in BOTH.items():
            head = struct.pack(f"{e}I16s", MAGIC, UUID)
            metadata = head + struct.pack(f"{e}III", 0, 32 + len(text), 32 + len(text)) + text
            body = packed(
                order,
                (5, 3),
                (27, 100),
                (16, -2),
                (32, 7),
                (8, 6),
                (6, 33),
                8,
                (6, 5),
                8,
                b"\2\10\11",
            )
            one = head + struct.pack(f"{e}IHH", 1, 28 + len(body), 64) + body.ljust(36, b"\0")
            two = head + packed(
                order,
                (32, 2),
                (32, 0),
                (16, 65535),
                (64, 2**40),
                (32, 70000),
                (1, 0),
                (1, 1),
                b"\52",
                b"p\0q\0",
                (16, 9),
            )
            self.assertEqual(
                self.seen(self.write(metadata, one=one, two=two)),
                [
                    (
                        "a",
                        100,
                        {},
                        {
                            "h": -2,
                            "l": 7,
                            "v": {"value": 6, "labels": ["too high"]},
                            "x": 33,
                            "y": 5,
                            "list": [8, 9],
                        },
                    ),
                    ("b", 2**40, {"pid": 42}, {"names": ["p", "q"], "gone": None}),
                ],
            )

    def test_rfc_1_1(self):
        text = b"""trace { major = 1; minor = 1; }\0
            abstract_type small { parent = integer; size = 8; align = 8; }\0
            type tiny { .parent = small; signed = true; }\0
            type net { parent = small; size = 16; byte_order = network; }\0
            type side { parent = enum; size = 8; align = 8; map = { { 0, left }, { 1, right } }; }\0
            section { name = few; event { header_type = type1; context { event_size = true; } } }\0
            section { name = many; event { header_type = type2; } }\0
            event { name = a; id = 40; section = few; fields = type { parent = struct; fields = {
                { tiny, t } { net, port }, { side, s } } } }\0
            event { name = b; id = 2; section = many; fields = type { parent = struct; fields = {
                { type { parent = sequence; length_type = small; elem_type = string; },
                words } }; }; }\0"""
        for order, e in BOTH.items():

            def packet(body, count=0, times=(0, 0), e=e):
                return (
                    struct.pack(
                        f"{e}6I2QI4B",
                        MAGIC,
                        7,
                        48 + len(body),
                        48 + len(body),
                        0,
                        count,
                        *times,
                        0,
                        4,
                        0,
                        0,
                        0,
                    )
                    + body
                )

            def word(time, order=order):
                return packed(order, (32, time), (16, 2), b"\1hi\0")

            few = packet(
                packed(order, (5, 31), (27, 0), (32, 40), (64, 5), (16, 4), b"\xff\1\2\1"),
                times=(5, 5),
            )
            # The count has four bits: 15 to 0 is a wrap, and 0 to 3 a loss.
            many = b"".join(
                packet(word(time), count, (time, time))
                for time, count in ((10, 15), (20, 0), (30, 3))
            )
            trace = self.write(packet(text), few=few, many_0=many)
            self.assertEqual(
                self.seen(trace),
                [
                    (
                        "a",
                        5,
                        {"payload_size": 4},
                        {"t": -1, "port": 258, "s": {"value": 1, "labels": ["right"]}},
                    ),
                    *(("b", time, {}, {"words": ["hi"]}) for time in (10, 20, 30)),
                ],
            )
            self.assertRegex(
                self.cat(trace, "problems.txt"), r"\Amany_0:116: warning: [^\n]*2 packets[^\n]*\n\Z"
            )


def structure(**members):
    return {
        "type": "structure",
        "member-classes": [{"name": n, "field-class": c} for n, c in members.items()],
    }


def fixed(kind, length, order="le", **more):
    return {"type": f"fixed-length-{kind}", "length": length, "byte-order": ORDERS[order], **more}


def ctf2(payload, *before, preamble=None):
    return json_sequence(
        {"type": "preamble", "version": 2, **(preamble or {})},
        *before,
        {"type": "data-stream-class"},
        {"type": "event-record-class", "payload-field-class": payload},
    )


class Ctf2(TraceTest):
    def test_new_types_in_every_format(self):
        for order in BOTH:
            payload = structure(
                on=fixed("boolean", 8, order),
                bits=fixed(
                    "bit-map", 8, order, flags={"R": [[0, 0]], "W": [[1, 1]], "X": [[2, 7]]}
                ),
                wide=fixed("unsigned-integer", 72, order),
                blob={"type": "static-length-blob", "length": 2},
                text={"type": "null-terminated-string", "encoding": f"utf-16{order}"},
                maybe={
                    "type": "optional",
                    "selector-field-location": {"path": ["on"]},
                    "field-class": "byte",
                },
                half=fixed("floating-point-number", 16, order),
            )
            alias = {
                "type": "field-class-alias",
                "name": "byte",
                "field-class": fixed("unsigned-integer", 8),
            }
            data = packed(
                order,
                (8, 0),
                (8, 3),
                (72, 2**71 + 1),
                b"\x01\xff",
                "é😀\0".encode(f"utf-16-{order}"),
                (16, 0x3E00),
            )
            trace = self.write(ctf2(payload, alias), s=data)
            self.assertEqual(
                self.payloads(trace),
                [
                    {
                        "on": False,
                        "bits": {"value": 3, "labels": ["R", "W"]},
                        "wide": "0x800000000000000001",
                        "blob": "01ff",
                        "text": "é😀",
                        "maybe": None,
                        "half": 1.5,
                    }
                ],
            )
            self.assertEqual(
                self.cat(trace),
                '<unknown>: { on = false, bits = ( "R", "W" : container = 0x3 ), '
                "wide = 0x800000000000000001, "
                'blob = { 01 ff }, text = "é😀", maybe = <none>, half = 1.5 }\n',
            )
            row = self.table(trace, "events/by-class/<unknown>.tsv")[0]
            self.assertEqual(
                [row[name] for name in ("on", "blob", "text", "maybe")],
                ["false", "01ff", "é😀", ""],
            )
            for expression, count in {
                "on=false,bits=W,text=é*,half>1": 1,
                "on=true": 0,
                "maybe=0": 0,
                "bits=X": 0,
            }.items():
                self.assertEqual(
                    len(self.events(trace, f"events/where/{expression}/all.jsonl")),
                    count,
                    expression,
                )
            self.assert_layouts_add_up(trace)

    def test_bit_order(self):
        payload = structure(a=fixed("unsigned-integer", 8, **{"bit-order": "last-to-first"}))
        self.assertEqual(self.payloads(self.write(ctf2(payload), s=b"\x03")), [{"a": 0xC0}])

    def test_a_null_property_is_an_absent_one(self):
        payload = structure(a=fixed("unsigned-integer", 8, mappings=None, attributes=None))
        trace = self.write(ctf2(payload, preamble={"extensions": None}), s=b"\3")
        self.assertEqual(self.payloads(trace), [{"a": 3}])
        self.assertEqual(self.ctffs("check", trace).stdout, b"")
        unsized = ctf2(structure(a=fixed("unsigned-integer", None)))
        self.assertIn("`length` is required", self.refusal(self.write(unsized)))

    def test_metadata_in_packets_is_shown_as_json(self):
        text = ctf2(structure(n=fixed("unsigned-integer", 8))).encode()
        for e in BOTH.values():
            parts = (text[:30], text[30:])
            metadata = b"".join(
                struct.pack(
                    f"{e}I16sIII3xBB3xI",
                    0x75D11D57,
                    UUID,
                    0,
                    8 * (44 + len(p)),
                    8 * (44 + len(p)),
                    2,
                    0,
                    352,
                )
                + p
                for p in parts
            )
            trace = self.write(metadata, s=b"\7")
            self.assertEqual(self.payloads(trace), [{"n": 7}])
            shown = self.cat(trace, "metadata.txt")
            self.assertEqual(
                json.JSONDecoder().raw_decode(shown)[0], {"type": "preamble", "version": 2}
            )
            self.assertNotIn("\x1e", shown)

    def test_an_unknown_extension_is_refused_by_name(self):
        metadata = ctf2(structure(), preamble={"extensions": {"example.org": {"frobnicate": 1}}})
        self.assertRegex(
            self.refusal(self.write(metadata)), r"example\.org.*frobnicate|frobnicate.*example\.org"
        )

    def test_an_error_names_fragment_property_and_rule(self):
        metadata = ctf2(structure(a=fixed("unsigned-integer", 8, alignment=3)))
        self.assertRegex(
            self.refusal(self.write(metadata)),
            r"fragment 3: payload-field-class\.member-classes\[0\]\.field-class\.alignment: "
            ".*power of two",
        )

    def test_an_error_in_the_proposal_names_the_line_of_its_fragment(self):
        metadata = r"""
            ["CTF 2",
             {"fragment": "trace-class", "default-byte-order": "le",
              "user-attrs": {"no ends": ["\"}],", {"a": 1, "b": 2}]}},

             {"fragment": "data-stream-class"},
             {"fragment": "event-record-class",
              "payload-field-type": {"field-type": 7}}]"""
        self.assertRegex(
            self.refusal(self.write(metadata)),
            r"metadata:7: error: fragment 3: payload-field-type\.field-type: ",
        )

    def test_proposal_unions_nulls_and_unnamed_classes(self):
        def fields(kind, **members):
            return {
                "field-type": kind,
                "fields": [{"name": n, "field-type": t} for n, t in members.items()],
            }

        halves = {"field-type": "array", "length": 2, "element-field-type": "byte"}
        payload = fields(
            "struct",
            nothing={"field-type": "null"},
            n={"field-type": "varint"},
            both=fields(
                "union",
                whole={"field-type": "int", "size": {"base": 16, "value": "10"}},
                halves=halves,
            ),
            note={
                "field-type": "textsequence",
                "length": {"scope": "event-record-payload", "path": ["n"]},
            },
        )
        for order, whole in (("le", 0x0201), ("be", 0x0102)):
            metadata = [
                "CTF 2",
                {
                    "fragment": "field-type-alias",
                    "name": "byte",
                    "field-type": {"field-type": "int", "size": 8},
                },
                {"fragment": "trace-class", "default-byte-order": order},
                {"fragment": "data-stream-class"},
                {"fragment": "event-record-class", "payload-field-type": payload},
            ]
            (event,) = self.events(self.write(json.dumps(metadata), s=b"\2\1\2hi"))
            self.assertEqual(
                (event["name"], event["payload"]),
                (
                    "event_0",
                    {
                        "nothing": None,
                        "n": 2,
                        "both": {"whole": whole, "halves": [1, 2]},
                        "note": "hi",
                    },
                ),
            )


main()
