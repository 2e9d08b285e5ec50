#!/usr/bin/env python3
"""Nothing that ctffs says of a simulated system may contradict what happened in it.

CTFFS_SIMULATIONS=FIRST:END tries other seeds.
"""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from harness import TraceTest, main
from plain import EPOCH_NS
from recording import cell, columns
from simulation import Simulation

# The later seeds meet rare cases, such as a lost second half of a wake-up.
SEEDS = [*range(5), 11, 15, 18, 36, 54, 402, 530]
if "CTFFS_SIMULATIONS" in os.environ:
    SEEDS = range(*map(int, os.environ["CTFFS_SIMULATIONS"].split(":")))
BOTH = ("sched_waking", "sched_wakeup")
WAKEUPS = (BOTH, BOTH, BOTH[:1], BOTH, BOTH[1:])
SPAN_FIELDS = "@time,@duration,name,@thread,@tid,@cpu,@depth"
STATE_FIELDS = f"{SPAN_FIELDS},@cause,@waker,@syscall"
TOTALS = {
    "running": "cpu_ns",
    "runnable": "runnable_ns",
    "sleeping": "sleeping_ns",
    "unknown": "unknown_ns",
}


@dataclass
class Row:
    begin: int
    duration: int
    name: str
    thread: int
    tid: int
    cpu: int
    depth: int
    cause: str | None = None
    waker: int | None = None
    syscall: str | None = None

    @property
    def end(self):
        return self.begin + self.duration


def overlap(span, begin, end):
    return max(0, min(span.end, end) - max(span.begin, begin))


def window_path(begin, end):
    seconds = (f"{(EPOCH_NS + time) // 10**9}.{time % 10**9:09}" for time in (begin, end))
    return "by-time/" + "..".join(seconds)


class Simulated(TraceTest):
    deepest = known = happened = 0

    def each_system(self, check, losses):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.system = Simulation(seed, wakeups=WAKEUPS[seed % len(WAKEUPS)])
                self.is_whole = not losses
                files = self.system.record(losses, seed % 7 == 3, losses and seed % 8 == 2)
                self.trace = self.write(**files)
                self.begin, self.end = self.system.recorded[0].time, self.system.recorded[-1].time
                check()

    def rows(self, selection, fields=SPAN_FIELDS):
        return [Row(*row) for row in columns(self, self.trace, selection, fields)]

    def random_window(self):
        return sorted(self.system.random.sample(range(self.begin, self.end), 2))

    def assert_state_is(self, row, thread, state):
        """A detail may be missing, but not wrong."""
        self.assertIs(self.system.holder(row.tid, row.begin), thread, row)
        self.assertEqual(row.name, state.name, (row, state))
        self.assertTrue(state.begin <= row.begin and row.end <= state.end, (row, state))
        self.assertIn(row.cause, (None, state.cause), (row, state))
        self.assertIn(row.syscall, (None, state.syscall), (row, state))
        if row.waker is not None:
            self.assertIs(self.system.holder(row.waker, state.end), state.waker, (row, state))
        if row.name == "running":
            self.assertEqual(row.cpu, state.cpu, row)

    def check_states(self):
        rows, lives = self.rows("spans/state", STATE_FIELDS), defaultdict(list)
        for row in sorted(rows, key=lambda row: row.begin):
            lives[row.thread].append(row)
        for life in lives.values():
            for row, following in pairwise(life):
                self.assertEqual(row.end, following.begin, (row, following))
        for row in rows:
            if row.name != "unknown":
                thread = self.system.holder(row.tid, row.begin)
                states = thread.states_in(row.begin, row.end)
                self.assertTrue(states, row)
                self.assert_state_is(row, thread, states[0])
        if self.is_whole:
            self.check_that_no_state_is_missing(rows, lives)
        else:
            self.known += sum(row.name != "unknown" for row in rows)
            self.happened += sum(len(thread.states) for thread in self.system.threads)

    def check_that_no_state_is_missing(self, rows, lives):
        found = {(self.system.holder(row.tid, row.end - 1), row.begin): row for row in rows}
        first_switches = {}
        for event in self.system.recorded:
            if event.name == "sched_switch":
                first_switches.setdefault(event.cpu, event.time)
        settled = max(first_switches.values())
        for thread in self.system.threads:
            states = [state for state in thread.states if settled < state.begin < self.end]
            for state in states:
                row = found.get((thread, state.begin))
                self.assertIsNotNone(row, (thread.tid, state))
                self.assertEqual(
                    (row.name, row.end, row.cause, row.waker is None),
                    (state.name, min(state.end, self.end), state.cause, state.waker is None),
                    (row, state),
                )
            if states:
                life = lives[row.thread]
                self.assertEqual(
                    (life[0].begin, life[-1].end),
                    (max(thread.states[0].begin, self.begin), min(states[-1].end, self.end)),
                    row,
                )

    def test_the_states_of_a_whole_trace_are_those_of_the_system(self):
        self.each_system(self.check_states, losses=0)

    def test_states_tile_each_life_and_are_true_despite_losses(self):
        self.each_system(self.check_states, losses=3)
        self.assertGreater(self.known, self.happened / 2)

    def check_times(self):
        states, runs = self.rows("spans/state"), self.rows("spans/running")
        for run, following in pairwise(sorted(runs, key=lambda run: (run.cpu, run.begin))):
            self.assertTrue(run.cpu != following.cpu or run.end <= following.begin, run)
        for window in (None, self.random_window(), self.random_window()):
            begin, end = window or (self.begin, self.end)
            place = window_path(begin, end) if window else ""
            busy, expected = Counter(), Counter()
            for run in self.rows(f"spans/running/{place}"):
                busy[run.cpu] += run.duration
            for run in runs:
                expected[run.cpu] += overlap(run, begin, end)
            self.assertEqual(busy, expected)
            self.assertLessEqual(max(busy.values(), default=0), end - begin)
            if self.is_whole:
                self.assertEqual(busy, dict.fromkeys(range(len(self.system.current)), end - begin))
            sums, expected = Counter(), Counter()
            for thread in self.table(self.trace, f"threads/{place}/all.tsv"):
                for name, column in TOTALS.items():
                    if thread["tid"] != "0":
                        sums[cell(thread["thread"]), name] = cell(thread[column])
            for state in states:
                expected[state.thread, state.name] += overlap(state, begin, end)
            self.assertEqual(sums - expected, expected - sums, window)

    def test_no_cpu_gives_more_time_than_has_passed_and_threads_add_up_their_states(self):
        self.each_system(self.check_times, losses=0)
        self.each_system(self.check_times, losses=3)

    def check_events_and_latencies(self):
        system = self.system
        told = columns(self, self.trace, "events", "@time,@tid,@pid")
        for (time, tid, pid), event in zip(told, system.recorded, strict=True):
            self.assertEqual(time, event.time)
            self.assertIn(tid, [event.tid] if self.is_whole else [event.tid, None], event)
            # Two lives of a tid look like one if both the death and the birth are lost.
            if event.thread and (self.is_whole or len(system.holders[event.tid]) == 1):
                self.assertIn(pid, (event.thread.pid, None), event)
        calls = {
            (name, begin, end): thread
            for thread, name, begin, end in system.calls
            if begin and begin >= self.begin
        }
        fields = "name,@time,@duration,@running,@runnable,@sleeping"
        spans = columns(self, self.trace, "spans/syscall/where/@lossy=0", fields)
        for name, begin, duration, *times in spans:
            end = begin + duration
            self.assertIn((name, begin, end), calls)
            states = calls[name, begin, end].states_in(begin, end)
            for kind, time in zip(TOTALS, times, strict=False):
                true = sum(overlap(state, begin, end) for state in states if state.name == kind)
                self.assertTrue(time == true if self.is_whole else time <= true, (kind, begin))
        if self.is_whole:
            self.assertEqual(len(spans), len(calls))
        for wait in self.rows("spans/wakeup/where/@lossy=0"):
            states = system.holder(wait.tid, wait.begin).states_in(wait.begin, wait.end)
            self.assertEqual([state.name for state in states], ["runnable"], wait)

    def test_events_calls_and_wakeups_have_their_true_threads(self):
        self.each_system(self.check_events_and_latencies, losses=0)
        self.each_system(self.check_events_and_latencies, losses=3)

    def check_path(self, selection, subjects):
        """A subject is a begin, an end and a tid. The pieces come subject by subject."""
        pieces = self.rows(f"{selection}/why", STATE_FIELDS)
        rest = iter(pieces)
        for begin, end, tid in subjects:
            reached = begin
            while reached < end:
                piece = next(rest)
                self.assertTrue(reached == piece.begin < piece.end <= end, (begin, end, piece))
                reached = piece.end
                if piece.name == "unknown":
                    continue
                thread = self.system.holder(tid, end - 1)
                true = list(self.system.path(thread, piece.begin, piece.end, piece.depth))
                self.assertTrue(len(true) == 1 and true[0], (piece, true))
                self.assert_state_is(piece, *true[0])
                self.assertIsNone(piece.waker, piece)
                self.deepest = max(self.deepest, piece.depth)
        self.assertEqual(list(rest), [])
        self.assertEqual(
            sum(int(chain["sum"]) for chain in self.table(self.trace, f"{selection}/why.tsv")),
            sum(piece.duration for piece in pieces),
        )

    def check_paths(self):
        window = window_path(*self.random_window())
        for selection in (
            "spans/syscall/where/@lossy=0",
            "spans/wakeup/where/@lossy=0",
            "spans/paired/where/@lossy=0",
            "spans/between/app:job_begin..app:job_end,id/where/@lossy=0",
            f"spans/state/where/name=sleeping/{window}",
        ):
            spans = self.rows(selection)
            outer = [
                (span.begin, span.end, span.tid)
                for span in spans
                if not any(
                    other.thread == span.thread and other.begin < span.begin < span.end < other.end
                    for other in spans
                    if span.thread
                )
            ]
            with self.subTest(selection):
                self.check_path(selection, outer)

    def check_paths_of_threads(self):
        begin, end = self.random_window()
        window, lives = window_path(begin, end), defaultdict(list)
        for state in self.rows(f"spans/state/{window}"):
            lives[state.thread].append(state)
        for thread, states in list(lives.items())[:3]:
            subject = states[0].begin, states[-1].end, states[-1].tid
            self.check_path(f"threads/{window}/where/thread={thread}", [subject])

    def test_the_path_of_a_thread_tiles_its_time_in_a_window(self):
        self.each_system(self.check_paths_of_threads, losses=0)
        self.each_system(self.check_paths_of_threads, losses=3)

    def check_rivals(self):
        runs = self.rows("spans/running")
        fields = "@time,@duration,@cpu,@behind"
        waits = columns(self, self.trace, "spans/state/where/name=runnable", fields)
        for begin, duration, cpu, behind in waits:
            times, names = Counter(), {}
            for run in runs:
                if run.cpu == cpu and (time := overlap(run, begin, begin + duration)):
                    times[run.thread] += time
                    names.setdefault(run.thread, set()).add(run.name if run.tid else None)
            longest = [names[thread] for thread in times if times[thread] == max(times.values())]
            self.assertIn(behind, set().union(*longest) or {None}, (begin, duration, cpu))

    def test_a_runnable_thread_is_behind_the_one_that_ran_longest(self):
        self.each_system(self.check_rivals, losses=0)

    def test_the_pieces_of_a_path_tile_its_span_and_are_true(self):
        self.each_system(self.check_paths, losses=0)
        self.each_system(self.check_paths, losses=3)
        self.assertGreater(self.deepest, 2)


main()
