#!/usr/bin/env python3
"""The files that describe a trace: they are made in pieces, and their text stays text."""

import time

from harness import IS_SANITIZED, TraceTest, main, needs_fuse
from plain import COUNTER, TYPES, event, metadata, packet, ticks


def with_context(fields):
    return (
        f"{TYPES}trace {{ major = 1; minor = 8; byte_order = le; }};\n"
        f"stream {{ packet.context := struct {{ {fields} }}; }};\n"
        "event { name = e; fields := struct { u8 n; }; };\n"
    )


class Reports(TraceTest):
    def test_no_control_character_reaches_a_report(self):
        name = "red\x1b[31m\x07\x9b\\"
        classes = metadata(x="u8 n;").replace('"x"', '"red\x1b[31m\x07\x9b\\\\"')
        classes += f'env {{ host = "{name}\\"; }};\n'
        stream = packet([event(1, b"\1")])
        trace = self.write(
            **{f"{name}/metadata": classes, f"{name}/s": stream, "b/metadata": COUNTER}
        )
        for path in ("packets.tsv", "events/classes.tsv", "events/count-by/name,stream.tsv"):
            self.assertIn("red\\e[31m\\a\\xc2\\x9b\\\\", self.cat(trace, path), path)
        for path in (
            "summary.txt",
            "packets/0/header",
            "events/timeline.svg",
            "events/count-by/name.csv",
        ):
            self.assertRegex(self.cat(trace, path), "^[^\x07\x1b\x9b]*red[^\x07\x1b\x9b]*$", path)

    def test_a_table_of_many_packets(self):
        rows = self.table(self.write(COUNTER, s=ticks(9000)), "packets.tsv")
        self.assertEqual(
            [(row["packet"], row["offset"]) for row in rows],
            [(str(n), str(128 * n)) for n in range(9000)],
        )

    def test_a_header_in_many_pieces(self):
        fields = "u8 a[20000]; struct { u8 x; u8 y[2]; } b[5000]; u8 c;"
        trace = self.write(with_context(fields), s=bytes(n % 251 for n in range(35002)))
        wanted = ["file = s", "offset = 0"]
        wanted += [
            "packet_context.a = [" + ",".join(f" [{n}] = {n % 251}" for n in range(20000)) + " ]"
        ]
        for n, at in enumerate(range(20000, 35000, 3)):
            wanted += [f"packet_context.b[{n}].x = {at % 251}"]
            wanted += [
                f"packet_context.b[{n}].y = [ [0] = {(at + 1) % 251}, [1] = {(at + 2) % 251} ]"
            ]
        wanted += [f"packet_context.c = {35000 % 251}"]
        self.assertTrue(self.cat(trace, "packets/0/header").splitlines() == wanted)

    def test_a_huge_header_takes_little_memory(self):
        size = 10**5 if IS_SANITIZED else 6 * 10**6
        trace = self.write(with_context(f"u8 a[{size}];"), s=bytes(size + 1))
        header = self.cat(trace, "packets/0/header", "threads=2", most_mib=80)
        self.assertTrue(header.endswith(f", [{size - 1}] = 0 ]\n"))

    @needs_fuse
    def test_followed_metadata_only_grows(self):
        trace = self.write(**{"b/metadata": COUNTER, "b/s": ticks(1)})
        more = 'event { name = "late"; id = 9; fields := struct { u8 n; }; };\n'

        def assert_appended(file, wanted):
            got, deadline = "", time.monotonic() + 60
            while len(got := got + file.read()) < len(wanted) and time.monotonic() < deadline:
                time.sleep(0.02)
            self.assertEqual(got, wanted)

        with self.mounted(trace, "follow") as point, (point / "metadata.txt").open() as file:
            assert_appended(file, COUNTER)
            self.write(COUNTER, s=ticks(1)).rename(trace / "a")
            assert_appended(file, f"// a/metadata\n{COUNTER}")
            with (trace / "b/metadata").open("a") as first:
                first.write(more)
            assert_appended(file, f"// b/metadata\n{more}")
            whole = f"{COUNTER}// a/metadata\n{COUNTER}// b/metadata\n{more}"
            self.assertEqual((point / "metadata.txt").read_text(), whole)


if __name__ == "__main__":
    main()
