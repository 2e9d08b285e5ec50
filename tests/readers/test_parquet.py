"""DuckDB and pyarrow read Parquet through a mount, and find the values of the JSON Lines."""

import json
import math
import random
import struct
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from harness import TraceTest, main
from plain import EPOCH_NS, FRAME, TYPES, bare, declare, event, metadata, packet
from threaded import kernel_trace

FLOATS = """
typealias floating_point { exp_dig = 8; mant_dig = 24; align = 8; } := f32;
typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;
"""
FIXED_COLUMNS = ["time_ns", "elapsed_ns", "time", "name", "stream", "packet", "offset"]


def packets_of(events, size=1000):
    return b"".join(
        packet(events[at : at + size], at // size) for at in range(0, len(events), size)
    )


def plain_rows(table):
    """Returns the rows of an Arrow table, with a timestamp as its count of microseconds."""
    columns = [
        (column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column).to_pylist()
        for column in table.columns
    ]
    return [dict(zip(table.column_names, row, strict=True)) for row in zip(*columns, strict=True)]


def comparable(value):
    """NaN equals itself here, and the two zeros differ."""
    if isinstance(value, float):
        return repr(value)
    return int(value) if isinstance(value, Decimal) else value


def expected_cells(name, value, column_type):
    """Returns the cells that doc/parquet.md gives for a value of the JSON Lines."""
    if isinstance(value, dict) and set(value) == {"value", "labels"}:
        return {name: "|".join(value["labels"]) or None, f"{name}.value": value["value"]}
    if value is not None and pa.types.is_floating(column_type):
        code = "f" if column_type == pa.float32() else "d"
        return {name: struct.unpack(code, struct.pack(code, float(value)))[0]}
    return {name: value}


def expected_row(record, schema):
    row = dict.fromkeys(schema.names)
    row.update({name: record.get(name) for name in FIXED_COLUMNS})
    row["time"] = None if row["time_ns"] is None else row["time_ns"] // 1000
    scopes = {name: record.get(name, {}) for name in ("packet_context", "context", "payload")}
    fields = scopes if "payload" in row else {k: v for s in scopes.values() for k, v in s.items()}
    for name, value in fields.items():
        row.update(expected_cells(name, value, schema.field(name).type))
    return row


def with_json_parsed(row, wanted):
    """Parses the strings that stand for objects and arrays of the JSON Lines."""
    return {
        name: json.loads(cell) if isinstance(wanted[name], dict | list) else cell
        for name, cell in row.items()
    }


class Parquet(TraceTest):
    def read(self, path):
        """Returns the schema and the rows, on which the two readers must agree."""
        table = pq.read_table(path)
        table.validate(full=True)
        rows = plain_rows(table)
        by_duckdb = duckdb.execute("select * from read_parquet(?)", [str(path)]).to_arrow_table()
        self.assert_same_rows(plain_rows(by_duckdb), rows)
        self.assert_statistics_hold(path)
        return table.schema, rows

    def assert_same_rows(self, got, wanted):
        self.assertEqual(len(got), len(wanted))
        for one, other in zip(got, wanted, strict=True):
            if one != other or any(isinstance(value, float) for value in one.values()):
                self.assertEqual(*({k: comparable(v) for k, v in r.items()} for r in (one, other)))

    def assert_statistics_hold(self, path):
        file = pq.ParquetFile(path)
        for number in range(file.num_row_groups):
            for index, column in enumerate(file.read_row_group(number).columns):
                stated = file.metadata.row_group(number).column(index).statistics
                self.assertEqual(stated.null_count, column.null_count)
                if pa.types.is_timestamp(column.type) and stated.has_min_max:
                    column, bounds = column.cast(pa.int64()), (stated.min_raw, stated.max_raw)
                else:
                    bounds = (stated.min, stated.max)
                values = column.drop_null().to_pylist()
                if not values or any(value != value for value in values):
                    self.assertFalse(stated.has_min_max)
                elif isinstance(values[0], str) and max(len(v.encode()) for v in values) > 64:
                    self.assertTrue(bounds[0] <= min(values) and max(values) <= bounds[1])
                else:
                    self.assertEqual(bounds, (min(values), max(values)))

    def compare(self, trace, *stems):
        """Compares each file with its JSON Lines, and returns the schema and rows of the last."""
        with self.mounted(trace) as point:
            for stem in stems:
                schema, rows = self.read(point / f"{stem}.parquet")
                records = map(json.loads, (point / f"{stem}.jsonl").read_bytes().splitlines())
                wanted = [expected_row(record, schema) for record in records]
                self.assert_same_rows(list(map(with_json_parsed, rows, wanted)), wanted)
                self.assertEqual(len(rows), len(wanted))
                printed = self.ctffs("cat", trace, f"{stem}.parquet").stdout
                self.assertEqual(printed, (point / f"{stem}.parquet").read_bytes())
        return schema, rows

    def test_integers_at_their_extremes(self):
        codes = {
            f"{sign}{8 * struct.calcsize(code)}": code
            for sign, codes in (("u", "BHIQ"), ("s", "bhiq"))
            for code in codes
        }
        generator = random.Random(1)

        def payload(choose):
            return b"".join(choose(struct.calcsize(code)) for code in codes.values())

        extremes = [
            lambda size: bytes(size),
            lambda size: b"\xff" * size,
            lambda size: bytes(size - 1) + b"\x80",
            lambda size: b"\xff" * (size - 1) + b"\x7f",
        ]
        # The random values fill the dictionaries, so the last extremes are stored as differences.
        choices = extremes + [generator.randbytes] * 9000 + generator.choices(extremes, k=500)
        events = [event(n, payload(choose)) for n, choose in enumerate(choices)]
        fields = "".join(f"{name} {name}_field;" for name in codes)
        trace = self.write(metadata(e=fields), stream=packets_of(events))
        schema, rows = self.compare(trace, "events/all", "events/by-class/e")
        self.assertEqual(
            list(map(str, schema.types[7:])),
            [f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64)],
        )
        self.assertEqual(schema.field("time").type, pa.timestamp("us", "UTC"))
        self.assertEqual((rows[1]["u64_field"], rows[2]["s64_field"]), (2**64 - 1, -(2**63)))

    def test_floats(self):
        generator = random.Random(2)
        finite = [0.0, -0.0, 1e-40, -1.5, 3e38] + [generator.gauss(0, 1) for _ in range(3000)]
        text = TYPES + FLOATS + FRAME + declare(1, "e", "f32 single; f64 full;")
        for values in (finite, [0.0], [math.inf, -math.inf], [1.0, math.nan, 2.0]):
            events = [event(n, struct.pack("<fd", x, x)) for n, x in enumerate(values)]
            trace = self.write(text, stream=packets_of(events))
            schema, rows = self.compare(trace, "events/by-class/e")
            self.assertEqual([repr(row["full"]) for row in rows], list(map(repr, values)))
        self.assertEqual(schema.types[7:], [pa.float32(), pa.float64()])

    def test_strings(self):
        generator = random.Random(3)
        odd = [b"", b"\xff\xfe", b"caf\xc3", b"\xed\xa0\x80", b"=1+1", b'\t"\\\n', b"\xf0\x9f\x98"]
        long = [("é" * 100).encode(), b"a" + ("\U0010ffff" * 40).encode(), b"x" * 1_000_000]
        many = [generator.randbytes(20).replace(b"\0", b"-") for _ in range(20000)]
        for texts in (odd, long, odd + many + odd):
            events = [event(n, text + b"\0") for n, text in enumerate(texts)]
            trace = self.write(metadata(e="string text;"), stream=packets_of(events))
            _, rows = self.compare(trace, "events/all", "events/by-class/e")
        self.assertEqual([row["text"] for row in rows[:3]], ["", "\ufffd\ufffd", "caf\ufffd"])

    def test_enumerations_and_compound_fields(self):
        fields = """enum : s8 { LOW = -5 ... 0, ZERO = 0, ONE = 1 } level; u8 count;
            u16 list[count]; struct { u8 x; string y; } pairs[1];
            integer { size = 72; align = 8; } huge;
            integer { size = 64; align = 8; base = 16; } p;"""
        events = [
            event(n, struct.pack(f"<bB{n}HB", level, n, *range(n), 7) + b"y\0" + b"\xff" * 17)
            for n, level in enumerate((-3, 0, 1, 9))
        ]
        trace = self.write(metadata(e=fields), stream=packet(events))
        _, rows = self.compare(trace, "events/by-class/e")
        self.assertEqual(
            [(row["level"], row["level.value"]) for row in rows],
            [("LOW", -3), ("LOW|ZERO", 0), ("ONE", 1), (None, 9)],
        )
        self.assertEqual((rows[2]["list"], rows[2]["p"]), ("[0,1]", 2**64 - 1))

    def test_booleans(self):
        member = {
            "name": "flag",
            "field-class": {
                "type": "fixed-length-boolean",
                "length": 8,
                "byte-order": "little-endian",
            },
        }
        fragments = [
            {"type": "preamble", "version": 2},
            {"type": "data-stream-class"},
            {
                "type": "event-record-class",
                "name": "e",
                "payload-field-class": {"type": "structure", "member-classes": [member]},
            },
        ]
        text = "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments)
        trace = self.write(text, stream=bytes(n % 3 for n in range(100)))
        schema, rows = self.compare(trace, "events/by-class/e")
        self.assertEqual(schema.field("flag").type, pa.bool_())
        self.assertEqual([row["flag"] for row in rows], [n % 3 > 0 for n in range(100)])

    def test_nulls_and_fields_of_several_types(self):
        text = metadata(a="u64 n; u8 mixed; u8 only_a;", b="s64 n; string mixed;")
        # Runs of each class give pages with no null, with only nulls, and with some of each.
        classes = "b" * 9000 + "a" * 18000 + "ab" * 100
        payloads = {"a": b"\xff" * 8 + b"\5\6", "b": b"\xff" * 8 + b"five\0"}
        events = [event(n, payloads[c], "ab".index(c) + 1) for n, c in enumerate(classes)]
        with self.mounted(self.write(text, stream=packets_of(events))) as point:
            schema, rows = self.read(point / "events/columns/n,mixed,only_a,@tid.parquet")
        self.assertEqual(schema.types[:3], [pa.decimal128(38), pa.string(), pa.uint8()])
        wanted = {
            "a": {"n": 2**64 - 1, "mixed": "5", "only_a": 6, "@tid": None},
            "b": {"n": -1, "mixed": "five", "only_a": None, "@tid": None},
        }
        self.assert_same_rows(rows, [wanted[name] for name in classes])

    def test_times_that_are_absent_negative_or_past_64_bits(self):
        _, rows = self.compare(self.write(bare("u8 n;"), stream=b"\1\2"), "events/all")
        self.assertEqual([row["time"] for row in rows], [None, None])
        before_1970 = metadata(e="").replace("1700000000", "-2")
        _, rows = self.compare(self.write(before_1970, stream=packet([event(1)])), "events/all")
        self.assertEqual(rows[0]["time"], -2_000_000)
        trace = self.write(metadata(e=""), stream=packet([event(1), event(2**64 - 2)]))
        _, rows = self.compare(trace, "events/all")
        self.assertEqual(rows[1]["time_ns"], EPOCH_NS + 2**64 - 2)

    def test_no_rows(self):
        trace = self.write(metadata(e="u8 n;"), stream=packet([event(1, b"\1")]))
        schema, rows = self.compare(trace, "events/where/n=2/all")
        self.assertEqual((schema.names[:7], rows), (FIXED_COLUMNS, []))

    def test_a_thousand_columns(self):
        generator = random.Random(4)
        fields = "".join(f"u16 f{n};" for n in range(1000))
        events = [event(n, generator.randbytes(2000)) for n in range(600)]
        trace = self.write(metadata(e=fields), stream=packets_of(events))
        self.assertEqual(len(self.compare(trace, "events/by-class/e")[0]), 1007)

    def test_names_that_differ_only_in_case(self):
        trace = self.write(metadata(e="u8 x; u8 X;"), stream=packet([event(1, b"\1\2")]))
        with self.mounted(trace) as point:
            _, (row,) = self.read(point / "events/by-class/e.parquet")
        self.assertEqual((row["x"], row["X_2"]), (1, 2))

    def test_many_row_groups_and_a_query_that_skips_some(self):
        events = [event(n, struct.pack("<I", n) + b"." * 300 + b"\0") for n in range(150_000)]
        trace = self.write(metadata(e="u32 n; string pad;"), stream=packets_of(events))
        with self.mounted(trace) as point:
            path = point / "events/columns/n,@time.parquet"
            self.assertGreater(pq.ParquetFile(path).num_row_groups, 1)
            _, rows = self.read(path)
            found = duckdb.execute("select n from read_parquet(?) where n > 149997", [str(path)])
            self.assertEqual(found.fetchall(), [(149998,), (149999,)])
        self.assertEqual(rows, [{"n": n, "@time": EPOCH_NS + n} for n in range(len(events))])

    def test_spans(self):
        with self.mounted(kernel_trace(self)) as point:
            for kind in ("syscall", "running", "block"):
                _, rows = self.read(point / f"spans/{kind}/all.parquet")
                lines = (point / f"spans/{kind}/all.jsonl").read_bytes().splitlines()
                wanted = list(map(json.loads, lines))
                self.assertEqual((len(rows), bool(rows)), (len(wanted), True))
                self.assert_same_rows(list(map(with_json_parsed, rows, wanted)), wanted)


main()
