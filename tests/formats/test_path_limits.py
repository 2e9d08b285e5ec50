#!/usr/bin/env python3
"""Critical paths that are very long or very deep."""

from harness import TraceTest, main
from recording import Recording
from simulation import CLASSES

WORKER, OTHER = 7, 8


def switch(kernel, time, previous, following, state=0):
    kernel.add(time, "sched_switch", f"t{previous}", previous, state, f"t{following}", following)


class PathLimits(TraceTest):
    def jobs_around(self, middle, count, nested=False):
        """WORKER begins `count` jobs, and ends them after what `middle` adds from a given time."""
        kernel = Recording(CLASSES)
        switch(kernel, 0, 0, WORKER)
        for job in range(count):
            kernel.add(1 + job, "app:job_begin", job)
        time = middle(kernel, count + 1)
        for job in range(count):
            kernel.add(time + job, "app:job_end", count - 1 - job if nested else job)
        return self.write(**kernel.take_files())

    def assert_refused(self, trace):
        for file in ("why.tsv", "why.txt", "why/all.tsv"):
            result = self.ctffs("cat", trace, f"spans/paired/{file}", status=1, most_mib=256)
            self.assertIn("more pieces than the limit", result.stderr.decode())

    @staticmethod
    def take_turns(kernel, time, first=WORKER, second=OTHER, turns=30000):
        for _ in range(turns):
            switch(kernel, time, first, second)
            switch(kernel, time + 1, second, first)
            time += 2
        return time

    def test_many_long_spans_that_overlap_are_refused(self):
        self.assert_refused(self.jobs_around(self.take_turns, 30000))

    def test_they_are_refused_if_the_pieces_are_those_of_a_waker(self):
        def sleep_for_a_busy_thread(kernel, time):
            switch(kernel, time, WORKER, OTHER, state=1)
            time = self.take_turns(kernel, time + 1, OTHER, 9)
            kernel.add(time, "sched_waking", f"t{WORKER}", WORKER)
            switch(kernel, time + 1, OTHER, WORKER)
            return time + 2

        self.assert_refused(self.jobs_around(sleep_for_a_busy_thread, 30000))

    def test_fewer_of_them_are_answered(self):
        trace = self.jobs_around(lambda *start: self.take_turns(*start, turns=1000), 100)
        self.assertEqual(
            [(row["chain"], row["sum"]) for row in self.table(trace, "spans/paired/why.tsv")],
            [("t7;[running]", "110000"), ("t7;[runnable]", "100000")],
        )

    def test_spans_inside_each_other_cost_only_the_outermost(self):
        trace = self.jobs_around(self.take_turns, 30000, nested=True)
        self.assertEqual(
            [(row["chain"], row["sum"]) for row in self.table(trace, "spans/paired/why.tsv")],
            [("t7;[running]", "89999"), ("t7;[runnable]", "30000")],
        )

    def test_a_chain_is_cut_at_its_limit_and_still_tiles_the_span(self):
        def wait_in_a_row(kernel, time):
            tids = [WORKER, *range(100, 5000)]
            for tid, following in zip(tids, tids[1:], strict=False):
                switch(kernel, time := time + 1, tid, following, state=1)
            for tid, following in zip(tids[::-1], tids[-2::-1], strict=False):
                kernel.add(time := time + 1, "sched_waking", f"t{following}", following)
                switch(kernel, time := time + 1, tid, following, state=1)
            return time + 1

        trace = self.jobs_around(wait_in_a_row, 1)
        (span,) = self.table(trace, "spans/paired/all.tsv")
        pieces = self.table(trace, "spans/paired/why/columns/@depth,@duration.tsv")
        self.assertEqual(max(int(piece["@depth"]) for piece in pieces), 500)
        self.assertEqual(sum(int(p["@duration"]) for p in pieces), int(span["duration_ns"]))


main()
