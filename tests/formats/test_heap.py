#!/usr/bin/env python3
"""The blocks of the heap, its leaks, and the picture of the bytes in use."""

import random
import re
from pathlib import Path
from xml.etree import ElementTree

from harness import TraceTest, main
from recording import Recording, columns

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/heap"
FUNCTIONS = {
    "malloc": "size ptr",
    "calloc": "nmemb size ptr",
    "realloc": "in_ptr size ptr",
    "memalign": "alignment size ptr",
    "posix_memalign": "out_ptr alignment size result",
    "free": "ptr",
}
LEAKS = "spans/heap/unfinished"


class Libc(Recording):
    def __init__(self, context="vpid vtid"):
        classes = {f"lttng_ust_libc:{name}": fields for name, fields in FUNCTIONS.items()}
        super().__init__(classes, context)

    def call(self, time, function, *values, pid=1, tid=None):
        self.add(time, f"lttng_ust_libc:{function}", pid, tid or pid, *values)


class Heap(TraceTest):
    def blocks(self, libc, fields="@time,@bytes"):
        """Returns those that ended, each with its duration, and those that did not."""
        self.trace = self.write(**libc.take_files())
        ended = columns(self, self.trace, "spans/heap", f"{fields},@duration")
        return ended, columns(self, self.trace, LEAKS, fields)

    def leaked_bytes(self):
        return int(self.table(self.trace, f"{LEAKS}/stats/@bytes/summary.tsv")[0]["sum"])

    def picture(self, selection="spans/heap"):
        """Returns the figures in the heading of in-use.svg, and the bytes of each column."""
        text = self.cat(self.trace, f"{selection}/in-use.svg")
        texts = [node.text or "" for node in ElementTree.fromstring(text).iter()]
        heading = next(line for line in texts if "at the peak" in line)
        bars = [int(line.split()[0].replace(",", "")) for line in texts if " bytes: " in line]
        return [int(n) for n in re.findall(r"\d+", heading.replace(",", ""))], bars

    def test_each_function_allocates_unless_it_fails(self):
        libc = Libc()
        libc.call(1, "malloc", 10, 0x10)
        libc.call(2, "calloc", 4, 5, 0x20)
        libc.call(3, "memalign", 64, 30, 0x30)
        libc.call(4, "posix_memalign", 0x40, 64, 40, 0)
        libc.call(5, "realloc", 0, 50, 0x50)
        libc.call(6, "malloc", 60, 0)
        libc.call(7, "posix_memalign", 0x70, 3, 70, 22)
        libc.call(8, "free", 0)
        libc.call(9, "calloc", 1 << 40, 1 << 40, 0x90)
        self.assertEqual(
            self.blocks(libc, "name,@bytes")[1],
            [
                ("malloc", 10),
                ("calloc", 20),
                ("memalign", 30),
                ("posix_memalign", 40),
                ("realloc", 50),
                ("calloc", None),
            ],
        )
        self.assertEqual(self.cat(self.trace, "spans/heap/passed-over.txt"), "")

    def test_a_realloc_ends_a_block_unless_it_fails(self):
        libc = Libc()
        libc.call(1, "malloc", 10, 0x10)
        libc.call(3, "realloc", 0x10, 20, 0x10)
        libc.call(6, "realloc", 0x10, 30, 0x20)
        libc.call(10, "realloc", 0x20, 0, 0)
        libc.call(11, "malloc", 40, 0x10)
        libc.call(12, "realloc", 0x10, 1 << 50, 0)
        self.assertEqual(self.blocks(libc), ([(1, 10, 2), (3, 20, 3), (6, 30, 4)], [(11, 40)]))

    def test_any_thread_frees_a_block_but_no_other_process(self):
        libc = Libc()
        libc.call(1, "malloc", 10, 0x10)
        libc.call(2, "malloc", 20, 0x20)
        libc.call(3, "free", 0x10, tid=2)
        libc.call(4, "free", 0x20, pid=3)
        self.assertEqual(self.blocks(libc), ([(1, 10, 2)], [(2, 20)]))

    def test_an_address_may_be_handed_out_before_its_realloc_is_recorded(self):
        libc = Libc()
        libc.call(1, "malloc", 10, 0x10)
        libc.call(2, "malloc", 20, 0x10, tid=2)
        libc.call(3, "realloc", 0x10, 30, 0x30)
        libc.call(4, "free", 0x30)
        self.assertEqual(self.blocks(libc, "@bytes,@lossy"), ([(10, 0, 2), (30, 0, 1)], [(20, 0)]))

    def test_a_block_whose_free_may_be_lost_is_marked_and_is_no_leak(self):
        libc = Libc()
        libc.call(1, "malloc", 1, 0x10)
        libc.call(2, "malloc", 20, 0x20)
        libc.end_packet()
        libc.call(10, "free", 0)
        libc.end_packet(discarded=3)
        libc.call(11, "malloc", 300, 0x20)
        libc.call(12, "malloc", 4000, 0x40)
        libc.call(13, "free", 0x40)
        self.assertEqual(
            self.blocks(libc, "@bytes,@lossy"), ([(4000, 0, 1)], [(20, 1), (1, 1), (300, 0)])
        )
        self.assertEqual(self.leaked_bytes(), 300)
        self.assertEqual(self.cat(self.trace, f"{LEAKS}.txt").count("(lossy)"), 2)
        self.assertIn("2 of these 3", self.cat(self.trace, f"{LEAKS}/hint.txt"))
        self.assertEqual(self.picture()[0], [2, 2, 4300, 300])

    def test_a_block_whose_address_is_handed_out_again_is_no_leak(self):
        libc = Libc()
        libc.call(1, "malloc", 1, 0x10)
        libc.call(2, "malloc", 20, 0x10)
        self.assertEqual(self.blocks(libc, "@bytes,@lossy"), ([], [(1, 1), (20, 0)]))
        self.assertEqual(self.leaked_bytes(), 20)

    def test_a_block_that_is_given_up_is_no_leak(self):
        libc = Libc()
        for n in range(1, 1_000_002):
            libc.call(n, "malloc", 1, n)
        self.trace = self.write(**libc.take_files())
        self.assertEqual(self.leaked_bytes(), 750_001)
        self.assertIn("at once: 250000 ", self.cat(self.trace, "spans/heap/passed-over.txt"))

    def test_random_programs_have_the_blocks_and_the_peak_of_a_model(self):
        for seed in range(4):
            chance, libc, live, ended, in_use = random.Random(seed), Libc(), {}, [], []
            for time in range(1000, 3_000_000, 1000):
                pid, address, size = (
                    chance.choice((1, 5)),
                    chance.randint(1, 40),
                    chance.randint(1, 999),
                )
                who = {"pid": pid, "tid": pid + chance.randrange(3)}
                target = chance.randint(1, 40) if (pid, address) in live else address
                if (pid, address) not in live:
                    libc.call(time, "malloc", size, address, **who)
                else:
                    block = live.pop((pid, address))
                    ended.append((*block, time - block[0]))
                    moves = (pid, target) not in live and chance.random() < 0.5
                    call = ("realloc", address, size, target) if moves else ("free", address)
                    libc.call(time, *call, **who)
                    target = target if moves else None
                if target:
                    live[pid, target] = time, size, pid
                in_use.append(sum(block[1] for block in live.values()))
            with self.subTest(seed):
                self.assertEqual(
                    self.blocks(libc, "@time,@bytes,@pid"), (ended, sorted(live.values()))
                )
                figures, bars = self.picture()
                self.assertEqual(figures, [len(ended) + len(live), max(in_use), in_use[-1]])
                self.assertEqual(max(bars), max(in_use))

    def test_the_picture_of_a_window_has_the_blocks_from_before_it(self):
        libc = Libc()
        libc.call(1000, "malloc", 1, 0x10)
        libc.call(2000, "malloc", 20, 0x20)
        libc.call(3000, "malloc", 300, 0x30, pid=2)
        libc.call(5000, "free", 0x20)
        libc.call(9000, "malloc", 4000, 0x40)
        self.trace = self.write(**libc.take_files())
        self.assertEqual(self.picture("spans/heap/by-time/+3us..+6us")[0], [3, 321, 301])
        self.assertEqual(self.picture("spans/heap/where/@pid=1/by-time/+3us..+6us")[0], [2, 21, 1])
        self.assertIn("No block", self.cat(self.trace, "spans/heap/where/@pid=9/in-use.svg"))

    def test_the_function_is_never_the_one_that_frees(self):
        libc, names = Libc("vpid vtid ip"), self.scratch / "names.nm"
        names.write_text("00000100 00000010 T make\n00000200 00000010 T drop\n")
        for time, caller in (1, 0x104), (3, 0x904):
            libc.call(time, "malloc", caller, 10, 0x10)
            libc.call(time + 1, "free", 0x204, 0x10)
        trace = self.write(**libc.take_files())
        self.assertEqual(
            columns(self, trace, "spans/heap", "@func,end.@func", options=f"symbols={names}"),
            [("make", "drop"), (None, "drop")],
        )

    def test_the_example_has_the_leaks_of_its_source(self):
        rows = self.table(
            EXAMPLE / "leaky.tar.gz",
            f"{LEAKS}/stats/@bytes/by/@func.tsv",
            f"symbols={EXAMPLE}/leaky.nm",
        )
        self.assertEqual(
            {row["@func"]: (row["count"], row["sum"]) for row in rows if row["@func"]},
            {
                "load_cache": ("1", "1000000"),
                "open_session": ("10", "240000"),
                "write_report": ("1", "4096"),
            },
        )


main()
