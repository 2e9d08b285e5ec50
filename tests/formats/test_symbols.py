#!/usr/bin/env python3
"""Symbols of traces that a test writes. tests/mount/test_symbols.sh records a real program."""

import os
import random
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import TraceTest, main, needs_fuse
from plain import packet
from threaded import USER_CLASSES, USER_FRAME, metadata_of, user_event

METADATA = metadata_of(USER_FRAME, USER_CLASSES)
BASE, SIZE = 0x7F00_0000_0000, 0x10000
NM_OUTPUT = """\
         U printf
08000300 T shapes::Circle::area(double) const
08000100 t reset
08000101 t $t
08000200 00000010 T main\t/src/main.c:3
08000400 R table
00000004 A absolute
"""
needs_compiler = unittest.skipUnless(shutil.which("cc") and shutil.which("nm"), "no C compiler")


class Symbols(TraceTest):
    def build(self, name, *flags):
        """Builds NAME.so with one function of that name, and returns its path and address."""
        path = self.scratch / f"{name}.so"
        # The type gives dwz something to share.
        source = f"struct s {{ int a, b, c; }}; int {name}(struct s *p) {{ return p->a; }}\n"
        (self.scratch / f"{name}.c").write_text(source)
        command = ["cc", "-g", "-shared", "-nostdlib", *flags, "-o", path, f"{name}.c"]
        subprocess.run(command, cwd=self.scratch, check=True)
        listing = subprocess.check_output(["nm", path], text=True)
        return str(path), next(
            int(row[:16], 16) for row in listing.splitlines() if row[19:] == name
        )

    def trace_of(self, *events, text=METADATA):
        return self.write(text, stream=packet(events))

    def marks(self, trace, fields="@func", options="", **more):
        path = f"events/where/name=app:mark/columns/{fields}.tsv"
        return self.cat(trace, path, options, **more).split("\n")[1:-1]

    def test_the_output_of_nm_as_people_save_it(self):
        addresses = [0x80000FF, 0x8000100, 0x80001FF, 0x800020F, 0x8000210, 0x80003FF, 0x8000400]
        trace = self.trace_of(*(user_event(1, "mark", ip=ip) for ip in addresses))
        wanted = ["", "reset", "reset", "main", "", "shapes::Circle::area(double) const", ""]
        path = self.scratch / "symbols.txt"
        for text in (
            NM_OUTPUT,
            NM_OUTPUT.rstrip(),
            "\ufeff" + NM_OUTPUT.replace("\n", "\r\n"),
            "\nfirmware.elf:\n" + NM_OUTPUT.replace("\n", "  \n\n"),
        ):
            path.write_bytes(text.encode())
            self.assertEqual(self.marks(trace, options=f"symbols={path}"), wanted)

    def test_a_file_that_holds_no_symbols_is_refused_with_the_cause(self):
        trace, path = self.trace_of(user_event(1, "mark")), self.scratch / "symbols.txt"

        def refusal(options=f"symbols={path}"):
            result = self.ctffs("cat", trace, "README", "-o", options, status=1, most_mib=64)
            return result.stderr.decode()

        self.assertIn("No such file", refusal())
        self.assertIn("not a directory", refusal(f"sysroot={path}"))
        for content, cause in (
            (NM_OUTPUT.encode("utf-16"), "UTF-8"),
            (b"08000100 T reset\nmain T 8000200 10\n", "symbols.txt:2: expected an address"),
            (b"1", "symbols.txt:1:"),
            (b"", "lists no function"),
        ):
            path.write_bytes(content)
            self.assertIn(cause, refusal())
        os.truncate(path, (256 << 20) + 1)
        self.assertIn("larger than 256 MiB", refusal())

    def test_the_readme_says_how_to_name_bare_addresses(self):
        trace = self.trace_of(
            *(user_event(1, name, 0x8000100) for name in ("func_entry", "func_exit"))
        )
        path = self.scratch / "symbols.txt"
        path.write_text(NM_OUTPUT)
        for options, name in (("", "0x8000100"), (f"symbols={path}", "reset")):
            self.assertEqual(
                self.table(trace, "spans/function/names.tsv", options)[0]["name"], name
            )
            self.assertEqual("-o symbols=" in self.cat(trace, "README", options), not options)

    @needs_compiler
    def test_an_elf_file_names_a_trace_with_no_state_dump(self):
        path, address = self.build("first")
        trace = self.trace_of(user_event(1, "mark", ip=address + 1), user_event(2, "mark", ip=1))
        self.assertEqual(
            self.marks(trace, "@bin,@func,@src", f"symbols={path}"),
            ["first.so\tfirst\tfirst.c:1", "\t\t"],
        )

    @needs_compiler
    def test_an_address_means_what_its_process_had_loaded_then(self):
        (first, address), (other, _) = self.build("first"), self.build("other")
        steps = [
            # The first state dump also describes the time before it.
            (1, "mark", "first"),
            (1, "start"),
            (1, "bin_info", BASE, SIZE, first, 1),
            (2, "start"),
            (2, "bin_info", BASE, SIZE, other, 1),
            (1, "mark", "first"),
            (2, "mark", "other"),
            (3, "mark", ""),
            # A library's constructors run before its load event.
            (1, "unload", BASE),
            (1, "mark", "other"),
            (1, "load", BASE, SIZE, other),
            (1, "mark", "other"),
            (1, "unload", BASE),
            (1, "mark", ""),
            # After exec(), the process dumps its state again.
            (1, "start"),
            (1, "bin_info", BASE, SIZE, first, 1),
            (1, "mark", "first"),
            (2, "start"),
            (2, "mark", ""),
        ]
        events = [
            user_event(time, name, *([] if name == "mark" else values), pid=pid, ip=BASE + address)
            for time, (pid, name, *values) in enumerate(steps)
        ]
        # The events of one process are spread over the streams.
        trace = self.write(METADATA, a=packet(events[::2]), b=packet(events[1::2]))
        self.assertEqual(self.marks(trace), [step[2] for step in steps if step[1] == "mark"])

    @needs_compiler
    def test_a_library_that_is_not_linked_at_address_zero(self):
        linked = 0x41000000
        path, address = self.build("first", f"-Wl,-Ttext-segment={linked:#x}")
        # The `baddr` of dlopen is the load bias. That of the others is the first segment.
        trace = self.trace_of(
            user_event(1, "bin_info", BASE + linked, SIZE, path, 1, pid=1),
            user_event(1, "load", BASE + linked, SIZE, path, pid=2),
            user_event(1, "dlopen", BASE, SIZE, path, pid=3),
            *(user_event(2, "mark", pid=pid, ip=BASE + address) for pid in (1, 2, 3)),
            user_event(3, "mark", pid=3, ip=BASE),
        )
        self.assertEqual(
            self.marks(trace, "@bin,@func,@src"), ["first.so\tfirst\tfirst.c:1"] * 3 + ["\t\t"]
        )

    @needs_compiler
    def test_in_one_state_dump_the_nearest_base_wins(self):
        (inner, address), (outer, _) = self.build("inner"), self.build("outer")
        loads = [(BASE + SIZE, SIZE, inner, 1), (BASE, 3 * SIZE, outer, 1)]
        for order in (loads, loads[::-1]):
            trace = self.trace_of(
                *(user_event(time, "bin_info", *load) for time, load in enumerate(order)),
                *(user_event(2, "mark", ip=BASE + n * SIZE + address) for n in range(3)),
            )
            self.assertEqual(self.marks(trace, "@bin"), ["outer.so", "inner.so", "outer.so"])

    def build_with_dwz(self, name, link, *flags):
        """Returns a library, the address of its function, and the file that has its name."""
        path, address = self.build(name)
        twin, shared = shutil.copy(path, self.scratch / "twin"), self.scratch / f"{name}.dwz"
        self.execute("dwz", *flags, "-m", shared, "-M", link, path, twin)
        return path, address, shared

    @needs_compiler
    @unittest.skipUnless(shutil.which("dwz"), "dwz is not installed")
    def test_the_shared_file_of_dwz_is_sought_and_verified(self):
        link = "/usr/lib/debug/.dwz/ctffs-test.debug"
        for flags in ([], ["--dwarf-5"]):
            path, address, shared = self.build_with_dwz("first", link, *flags)
            root = self.write(
                **{"first.so": Path(path).read_bytes(), link[1:]: shared.read_bytes()}
            )
            trace = self.trace_of(
                user_event(1, "load", BASE, SIZE, "/first.so"),
                user_event(2, "mark", ip=BASE + address),
            )
            wanted = ["first\tfirst.c:1"]
            self.assertEqual(self.marks(trace, "@func,@src", f"sysroot={root}"), wanted)
            (root / "usr/lib/debug").rename(root / "moved")
            options = f"sysroot={root},debug_dir={root}/moved"
            self.assertEqual(self.marks(trace, "@func,@src", options), wanted)

        # Without the right file, the name is that of the symbol table.
        link = self.scratch / "link"
        path, address, _ = self.build_with_dwz("first", link)
        trace = self.trace_of(
            user_event(1, "load", BASE, SIZE, path), user_event(2, "mark", ip=BASE + address)
        )
        self.build_with_dwz("other", link)[2].rename(link)
        self.assertEqual(self.marks(trace, "@func,@src"), ["first\t"])
        link.unlink()
        os.mkfifo(link)
        self.assertEqual(self.marks(trace, "@func,@src"), ["first\t"])

    @needs_compiler
    def test_a_fifo_in_place_of_a_dwo_file_is_not_opened(self):
        path, address = self.build("first", "-gsplit-dwarf")
        (split,) = self.scratch.glob("*.dwo")
        split.unlink()
        os.mkfifo(split)
        trace = self.trace_of(user_event(1, "mark", ip=address + 1))
        self.assertEqual(self.marks(trace, "@func,@src", f"symbols={path}"), ["first\tfirst.c:1"])

    @needs_compiler
    def test_without_vpid_an_address_that_two_binaries_had_gets_no_name(self):
        (first, address), (other, _) = self.build("first"), self.build("other")
        trace = self.trace_of(
            user_event(1, "bin_info", BASE, SIZE, first, 1),
            user_event(2, "bin_info", 2 * BASE, SIZE, first, 1),
            user_event(3, "start", pid=2),
            user_event(4, "bin_info", BASE, SIZE, other, 1, pid=2),
            user_event(5, "mark", ip=BASE + address),
            user_event(6, "mark", ip=2 * BASE + address),
            text=METADATA.replace("vpid", "unused"),
        )
        self.assertEqual(self.marks(trace), ["", "first"])

    @needs_compiler
    def test_a_path_from_the_trace_reaches_only_regular_files_under_the_sysroot(self):
        path, address = self.build("first")
        root = self.scratch / "root"
        root.mkdir()
        os.mkfifo(root / "pipe")
        (root / "text").write_text("This is not a program.")
        shutil.copy(path, root / "copy.so")
        names = ["/../first.so", "/pipe", "/text", "/", "/copy.so"]
        events = [user_event(1, "load", BASE, SIZE, n, pid=p) for p, n in enumerate(names, 1)]
        events += [user_event(2, "mark", pid=p, ip=BASE + address) for p in range(1, 6)]
        trace = self.trace_of(*events)
        self.assertEqual(self.marks(trace, options=f"sysroot={root}"), ["", "", "", "", "first"])
        problems = self.cat(trace, "problems.txt", f"sysroot={root}")
        for cause in ("first.so cannot be opened", "pipe is not a regular", "text is not an ELF"):
            self.assertIn(f"{root}/{cause}", problems)

    @needs_compiler
    def test_damaged_binaries_do_no_harm(self):
        path, address = self.build("first")
        whole, generator, events = Path(path).read_bytes(), random.Random(1), []
        for pid in range(1, 301):
            damaged = bytearray(whole[: generator.choice([len(whole)] * 9 + [pid * 40])])
            for _ in range(30):
                at = generator.choice([generator.randrange(64), -generator.randrange(2500)])
                damaged[at % len(damaged)] ^= (pid % 30 > _) << generator.randrange(8)
            Path(f"{path}.{pid}").write_bytes(damaged)
            events.append(user_event(pid, "load", BASE, SIZE, f"{path}.{pid}", pid=pid))
            events.append(user_event(pid, "mark", pid=pid, ip=BASE + address + 1))
        names = self.marks(self.trace_of(*events), "@bin,@func,@src", most_mib=256)
        self.assertEqual(len(names), 300)
        self.assertEqual(names[29], "first.so.30\tfirst\tfirst.c:1")

    @needs_compiler
    @needs_fuse
    def test_the_cache_notices_a_changed_binary(self):
        (path, address), (longer, _) = self.build("first"), self.build("a_longer_name")
        marks = [user_event(2, "mark", ip=BASE + address)] * 1000
        trace = self.write(
            METADATA,
            a=packet([user_event(1, "load", BASE, SIZE, path)]),
            b=b"".join(packet(marks, n) for n in range(600)),
        )
        for name in ("first", "a_longer_name"):
            with self.mounted(trace) as point:
                text = (point / "events/where/name=app:mark/columns/@func.tsv").read_text()
            self.assertTrue(text == "@func\n" + f"{name}\n" * 600_000, text[:100])
            self.assertTrue(list(self.scratch.glob("cache/ctffs/*view*")))
            shutil.copy(longer, path)

    @needs_compiler
    def test_the_limit_on_load_events(self):
        path, address = self.build("first")
        cycle = [user_event(1, "load", BASE, SIZE, path), user_event(1, "unload", BASE)] * 500
        stream = b"".join(packet(cycle, n) for n in range(999)) + packet(cycle[:-1], 999)
        mark = user_event(2, "mark", ip=BASE + address)
        for more, wanted in ((1, "first"), (2, "")):
            last = packet([cycle[0]] * more + [mark], 1000)
            trace = self.write(METADATA, stream=stream + last)
            self.assertEqual(self.marks(trace, options="threads=2", most_mib=400), [wanted])
        self.assertIn("more than 1000000 events", self.cat(trace, "problems.txt"))

    def test_the_limit_on_the_paths_of_load_events(self):
        loads = [user_event(1, "load", BASE, SIZE, f"/{n:04000}") for n in range(8400)]
        trace = self.trace_of(*loads, user_event(2, "mark", ip=BASE))
        self.assertEqual(self.marks(trace, "@bin", "threads=2", most_mib=200), [""])
        self.assertIn("more than 32 MiB of paths", self.cat(trace, "problems.txt"))


main()
