#!/usr/bin/env python3
"""The rules of TSDL."""

from harness import TraceTest, main
from plain import TYPES, bare

FIRST_FREE_LINE = TYPES.count("\n") + 2


class Tsdl(TraceTest):
    def test_typedefs_have_lexical_scopes(self):
        fields = "struct { typedef u16 t; t a; } inner; t b; pair c;"
        trace = self.write(bare(fields, "typedef u8 t; typedef t pair[2];"), s=b"\1\1\2\3\4")
        self.assertEqual(self.payloads(trace), [{"inner": {"a": 257}, "b": 2, "c": [3, 4]}])

    def test_references_relative_and_absolute(self):
        fields = "struct { u8 n; } h; struct { u8 a[h.n]; u8 b[event.fields.h.n]; } s;"
        self.assertEqual(
            self.payloads(self.write(bare(fields), s=b"\1\2\3")),
            [{"h": {"n": 1}, "s": {"a": [2], "b": [3]}}],
        )

    def test_named_types_and_labels(self):
        before = 'enum k : u8 { a, "b" = 0x10 ... 020, c }; variant v { u8 a; string b; u16 c; };'
        trace = self.write(bare("enum k tag; variant v <tag> x;", before), s=b"\x10hi\0\x11\1\0")
        self.assertEqual(
            [payload["x"] for payload in self.payloads(trace)], [{"b": "hi"}, {"c": 1}]
        )

    def test_one_underscore_goes_unless_names_would_clash(self):
        self.assertEqual(
            self.payloads(self.write(bare("u8 _a; u8 __b; u8 c; u8 _c;"), s=b"\1\2\3\4")),
            [{"a": 1, "_b": 2, "c": 3, "_c": 4}],
        )

    def test_unknown_attributes_and_blocks_of_no_effect(self):
        before = """env { hostname = "h"; n = -3; }; callsite { name = "e"; line = 3; };
            typealias integer { size = 8; shiny = yes; } := t;"""
        trace = self.write(bare("t a;", before), s=b"\1")
        self.assertEqual(self.cat(trace), "h e: { a = 1 }\n")
        self.ctffs("check", trace)

    def test_an_error_gives_file_line_and_cause(self):
        for text, cause in {
            "typedef nothing t;": "nothing",
            "typedef u8 t; typedef u16 t;": "`t`",
            "struct s { u8 a; u8 a; };": "`a`",
            "typealias integer { size = 0; } := t;": "size",
            "typealias integer { size = 8; align = 3; } := t;": "align",
            "typealias integer { align = 8; } := t;": "size",
            'typealias integer { size = 8; signed = ""; } := t;': "signed",
            "enum e : u8 { a = 256 };": "`a`",
            "enum e : u8 { a = 2 ... 1 };": "`a`",
            "struct s { struct s a; };": "struct s",
            "struct s { u8 a[-1]; };": "negative|unsigned|length",
            "env { a = 1 };": "expect",
            'env { a = "x; };': "string",
            "env { a = 99999999999999999999; };": "64",
            "@": "@",
            "struct\N{NO-BREAK SPACE}s { u8 a; };": "no-break space",
            "/* open": "comment",
        }.items():
            with self.subTest(text):
                self.assertRegex(
                    self.refusal(self.write(bare("u8 x;", text))),
                    rf"(?m)^metadata:{FIRST_FREE_LINE}: error: .*({cause})",
                )

    def test_breaches_that_only_check_refuses(self):
        for metadata, cause in {
            bare("u8 align;"): "keyword",
            bare("u8 event;"): "keyword",
            bare("u8 a;").replace("name = e;", "name = e; stream_id = 5;"): "not declared",
            bare("u8 a;").replace("name = e;", 'name = e; loglevel = "x";'): "loglevel",
            bare("u8 a;", "stream { id = 0; }; stream { id = 1; };"): "header needs a `stream_id`",
        }.items():
            self.assertIn(cause, self.refusal(self.write(metadata)))
            self.assertEqual(len(self.events(self.write(metadata, s=b"x"))), 1)

    def test_a_reference_must_lead_to_a_fitting_earlier_field(self):
        for fields in (
            "u8 a[n];",
            "u8 a[n]; u8 n;",
            "string n; u8 a[n];",
            "u8 n; variant <n> { u8 a; } v;",
        ):
            with self.subTest(fields):
                self.assertRegex(
                    self.refusal(self.write(bare(fields))),
                    rf"(?m)^metadata:{FIRST_FREE_LINE + 1}: error: .*`n`",
                )

    def test_metadata_as_editors_save_it(self):
        text = bare("u8 a;")
        for saved in (text.replace("\n", "\r\n").encode(), text.encode("utf-8-sig")):
            trace = self.write(saved, s=b"\1")
            self.assertEqual(self.payloads(trace), [{"a": 1}])
            self.ctffs("check", trace)
        for encoding in ("utf-16", "utf-16le", "utf-16be"):
            for saved in (text, '\x1e{"type": "preamble", "version": 2}'):
                self.assertIn("UTF-8, not UTF-16", self.refusal(self.write(saved.encode(encoding))))

    def test_an_alignment_is_limited(self):
        def aligned(bits):
            return self.write(bare(f"integer {{ size = 8; align = {bits}; }} a;"), s=b"\1")

        self.assertEqual(self.payloads(aligned(2**32), most_mib=256), [{"a": 1}])
        self.assertIn("limit of 2^32", self.refusal(aligned(2**33), most_mib=256))

    def test_metadata_that_does_not_parse_can_still_be_looked_at(self):
        result = self.ctffs("cat", self.write("trace { major"), "metadata.txt", status=1)
        self.assertEqual(result.stdout, b"trace { major")
        self.assertRegex(result.stderr, rb"\Actffs: .*metadata:1: error: .*\n\Z")


main()
