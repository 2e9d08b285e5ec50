#!/usr/bin/env python3
"""ctffs diff --fail-if."""

import harness
from recording import KERNEL, Recording

NAMES = "spans/syscall/names.tsv"
TABLES = (NAMES, "spans/syscall/stats/@duration/by/name.tsv")


class Gate(harness.TraceTest):
    def calls(self, lossy_writes=0, **durations):
        recording, time = Recording(KERNEL, context="tid"), 0
        for name, times in durations.items():
            for duration in times:
                recording.add(time, f"syscall_entry_{name}", 5, 0)
                recording.add(time + duration, f"syscall_exit_{name}", 5, 0)
                time += duration + 10
        for _ in range(lossy_writes):
            recording.add(time, "syscall_entry_write", 5, 0)
            recording.end_packet()
            recording.add(time + 1, "tick", 5, 0)
            recording.end_packet(discarded=2)
            recording.add(time + 5, "syscall_exit_write", 5, 0)
            time += 10
        return self.write(**recording.take_files())

    def gate(self, a, b, path, *tests, status):
        flags = [word for test in tests for word in ("--fail-if", test)]
        return self.ctffs("diff", a, b, path, *flags, status=status).stderr.decode()

    def test_changes_and_values(self):
        a, b = self.calls(read=[1000] * 4), self.calls(read=[1200] * 3, write=[7])
        for test, status in {
            "p99>+20%": 0,
            "p99>=+20%": 3,
            "p99 > 19.9%": 3,
            "p99>+200": 0,
            "p99>+0.1us": 3,
            "p99>1.2us": 0,
            "p99>1199": 3,
            "p99<8ns": 3,
            "count<-25%": 0,
            "count<-24%": 3,
            "count>+1": 0,
            "count>+5000%": 3,
            "count!=+0": 3,
            "count=2": 0,
        }.items():
            with self.subTest(test):
                self.gate(a, b, NAMES, test, status=status)
        self.gate(a, a, NAMES, "unfinished>-1%", status=3)

    def test_the_rows_are_named_and_the_table_is_printed(self):
        a, b = self.calls(read=[100], write=[100]), self.calls(read=[100], write=[300])
        path = "spans/syscall/names.txt"
        result = self.ctffs("diff", a, b, path, "--fail-if=count>9", "--fail-if=max>+1%", status=3)
        self.assertEqual(
            result.stderr, b"ctffs: max>+1% holds for name=write: 100 in A, 300 in B\n"
        )
        self.assertEqual(result.stdout, self.ctffs("diff", a, b, path).stdout)

    def test_what_cannot_be_judged_fails(self):
        a, b = self.calls(read=[100]), self.calls(write=[100])
        for path in ("names.tsv", "stats/@duration/summary.tsv"):
            for sides, empty in (((a, b), "B"), ((b, a), "A")):
                said = self.gate(
                    *sides, f"spans/syscall/where/name=read/{path}", "count>9", status=3
                )
                self.assertIn(f"the table of {empty} is empty", said)
        self.assertIn("no row has the values", self.gate(a, b, NAMES, "p99>+1%", status=3))

    def test_losses_of_over_one_percent_of_a_row_fail(self):
        whole = self.calls(1, read=[9] * 500, write=[9] * 99)
        lossy = self.calls(1, read=[9] * 500, write=[9] * 98)
        for path in TABLES:
            self.gate(whole, whole, path, "p99>1s", status=0)
            said = self.gate(whole, lossy, path, "p99>1s", status=3)
            self.assertIn("name=write in B cannot be judged, since losses took 1 of its 99", said)
        counts = "spans/syscall/where/name=write/count-by/name.tsv"
        self.gate(whole, whole, counts, "count>999", status=0)
        self.assertIn("1 of its 99", self.gate(lossy, whole, counts, "count>999", status=3))

    def test_losses_of_over_one_percent_of_the_events_fail_a_table_with_no_marks(self):
        whole, lossy = self.calls(1, read=[9] * 98), self.calls(1, read=[9] * 97)
        for path in ("events/classes.tsv", "threads/where/tid=5/count-by/tid.tsv"):
            self.gate(whole, whole, path, "count>999", status=0)
            self.assertIn(
                "2 of its 199 events", self.gate(whole, lossy, path, "count>999", status=3)
            )

    def test_a_mistake_is_wrong_usage(self):
        a = self.calls(read=[100])
        for test in ("", "p99", "p99>", ">5", "p99=>5", "p99>5x", "p99>5ms%", "p99>%", "count>1s"):
            with self.subTest(test):
                self.gate(a, a, NAMES, test, status=2)
        self.assertIn("no column `p98`; it has count", self.gate(a, a, NAMES, "p98>1", status=2))
        self.ctffs("diff", a, a, "--fail-if", "count>1", status=2)
        self.ctffs("diff", a, a, NAMES, "--fail-if", status=2)
        self.ctffs("cat", a, NAMES, "--fail-if", "count>1", status=2)


if __name__ == "__main__":
    harness.main()
