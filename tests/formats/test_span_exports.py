#!/usr/bin/env python3
"""What folded.txt and perfetto.json make of spans that are hard to get right."""

import itertools
import json
import struct

from harness import TraceTest, main, needs_fuse
from plain import bare
from recording import ENTRY, EXIT, FUNCTIONS, KERNEL, Recording

KIND = "spans/between/syscall_entry_read..syscall_exit_read"


class FoldedStacks(TraceTest):
    """Long names make a pass too large to keep, and a file too large for the cache of blocks."""

    def write_threads(self, count):
        self.environment["MALLOC_PERTURB_"] = "165"  # glibc then overwrites what is freed.
        self.names = [f"{tid:01000}" for tid in range(1, count)]
        kernel = Recording(KERNEL, "tid procname:s")
        for tid, name in enumerate(self.names, 1):
            kernel.add(10 * tid, "syscall_entry_read", tid, name, tid)
            kernel.add(10 * tid + 3, "syscall_exit_read", tid, name, 0)
            kernel.end_packet()
        return self.write(**kernel.take_files())

    def test_names_outlive_the_pass_that_found_them(self):
        folded = self.cat(self.write_threads(33000), "spans/syscall/where/@tid<3/folded.txt")
        self.assertEqual(folded, "".join(f"{name};read 3\n" for name in self.names[:2]))

    @needs_fuse
    def test_an_open_file_outlives_many_other_kinds(self):
        trace = self.write_threads(20000)
        with self.mounted(trace) as point, (point / "spans/syscall/folded.txt").open() as file:
            for keys in itertools.permutations(("@tid", "tid", "@pid", "@cpu")):
                (point / f"{KIND},{','.join(keys)}/names.tsv").read_text()
            self.assertTrue(file.read() == "".join(f"{name};read 3\n" for name in self.names))


class Perfetto(TraceTest):
    def load(self, trace, selection, phase="X"):
        events = json.loads(self.cat(trace, f"{selection}/perfetto.json"))["traceEvents"]
        return [event for event in events if event["ph"] == phase]

    def test_an_unfinished_span_is_drawn_to_the_end(self):
        program = Recording(FUNCTIONS, "vtid")
        program.add(1000, ENTRY, 1, 0x10)
        program.add(2000, ENTRY, 1, 0x20)
        program.add(5000, EXIT, 1, 0x20)
        trace = self.write(**program.take_files())
        for selection in ("events", "spans/function"):
            self.assertEqual(
                sorted((s["ts"], s["dur"], s.get("args")) for s in self.load(trace, selection)),
                [(0, 4, {"unfinished": True}), (1, 3, None)],
            )

    def test_pointers_are_text(self):
        address = "typealias integer { size = 64; align = 8; base = 16; } := address;"
        fields = "address low; struct { address all[1]; } inner; u64 high; u64 count; s64 error;"
        stream = struct.pack("<4Qq", 0x1000, 0xFFFF888000000001, 2**63 + 1, 2**63 - 1, -2)
        (event,) = self.load(self.write(bare(fields, address), stream=stream), "events", "i")
        self.assertEqual(
            event["args"],
            {
                "low": "0x1000",
                "inner": {"all": ["0xffff888000000001"]},
                "high": "0x8000000000000001",
                "count": 2**63 - 1,
                "error": -2,
            },
        )

    def test_a_call_that_perf_records_in_two_forms_is_one_slice(self):
        entries = "raw_syscalls:sys_enter", "syscalls:sys_enter_read"
        exits = "raw_syscalls:sys_exit", "syscalls:sys_exit_read"
        for order in (1, -1):
            names = [*entries[::order], *exits[::order]]
            perf = Recording(
                {n: "perf_tid perf_pid " + ("id" if "raw" in n else "fd") for n in names}
            )
            for time, name in enumerate(2 * names):
                perf.add(1000 * time, name, 7, 7, 0)
            slices = self.load(self.write(**perf.take_files()), "events")
            first = 1 if order == 1 else 0
            self.assertEqual(
                [(s["name"], s["ts"], s["dur"]) for s in slices],
                [("read", first, 2 - first), ("read", first + 4, 2 - first)],
            )


main()
