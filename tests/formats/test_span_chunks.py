#!/usr/bin/env python3
"""Spans that cross chunks: from nothing, from the cache and under follow."""

import contextlib
import random
import struct
import time as clock
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import SECONDS, TraceTest, main, needs_fuse
from recording import ENTRY, EXIT, KERNEL, Recording, columns, names_total

FIELDS = "@time,@duration,@self,@depth,@tid,begin.n,end.n"


class RandomProgram:
    """Calls and returns at random, also wrongly, and works out the spans in the plainest way."""

    def __init__(self):
        self.recording = Recording({ENTRY: "addr n", EXIT: "addr n"}, "vtid")
        self.chance = random.Random(13)
        self.stacks = defaultdict(list)
        self.time, self.spans, self.unfinished = 0, [], 0

    def run(self, events):
        for _ in range(events):
            self.time += self.chance.randrange(1, 9)
            tid = 1 + int(self.chance.expovariate(0.05))
            stack, cpu, dice = self.stacks[tid], self.chance.randrange(3), self.chance.random()
            address = stack[-1][0] if stack and dice > 0.53 else self.chance.randrange(1, 40)
            self.recording.add(
                self.time, ENTRY if dice < 0.52 else EXIT, tid, address, self.time, cpu=cpu
            )
            if dice < 0.52:
                stack.append([address, self.time, 0])
                self.unfinished += 1
            else:
                self.leave(tid, address)
            if dice < 0.002:
                self.recording.end_packet(cpu)

    def leave(self, tid, address):
        stack = self.stacks[tid]
        depth = next((at for at in reversed(range(len(stack))) if stack[at][0] == address), None)
        if depth is None:
            return
        begin, inside = stack[depth][1], sum(frame[2] for frame in stack[depth:])
        duration = self.time - begin
        del stack[depth:]
        if stack:
            stack[-1][2] += duration
        self.spans.append((begin, duration, duration - inside, depth, tid, begin, self.time))
        self.unfinished -= 1


def read_last_third(path):
    with path.open("rb") as file:
        file.seek(path.stat().st_size * 2 // 3)
        return file.read()


class SpanChunks(TraceTest):
    def test_random_calls_from_nothing_and_from_the_cache(self):
        program = RandomProgram()
        program.run(80000)
        trace = self.write(**program.recording.take_files())
        clock.sleep(0.02)
        for is_cached in (False, True):
            if is_cached:
                with self.mounted(trace) as point:
                    (point / "events/all.txt").stat()
                self.assertTrue(list(Path(self.environment["XDG_CACHE_HOME"]).glob("*/*-index*")))
            self.assertEqual(columns(self, trace, "spans/function", FIELDS), program.spans)
            self.assertEqual(names_total(self, trace, "function", "unfinished"), program.unfinished)
        self.assertEqual(
            names_total(self, trace, "function/where/@tid>0", "unfinished"), program.unfinished
        )
        folded = self.cat(trace, "spans/function/folded.txt").splitlines()
        self.assertEqual(
            sum(int(line.split()[-1]) for line in folded), sum(span[2] for span in program.spans)
        )
        parts = [columns(self, trace, f"spans/function/parts/{k}-of-3", FIELDS) for k in (1, 2, 3)]
        self.assertTrue(all(parts))
        self.assertEqual(sorted(sum(parts, [])), sorted(program.spans))
        middle = program.time // 2
        self.assertEqual(
            columns(self, trace, f"spans/function/by-time/1700000000.{middle:09},1ns", FIELDS),
            [span for span in program.spans if span[0] <= middle <= span[-1]],
        )

    def test_random_wakeups_and_system_calls(self):
        chance, kernel = random.Random(5), Recording(KERNEL)
        running, woken, calls, wanted = {}, {}, {}, defaultdict(list)
        for cpu in range(4):
            running[cpu] = 400 + cpu
            kernel.switch(0, 0, running[cpu], cpu=cpu)
        for time in range(1, 50000):
            cpu, tid, dice = chance.randrange(4), chance.randrange(1, 400), chance.random()
            current = running[cpu]
            if dice < 0.1 and tid not in running.values():
                kernel.switch(time, current, tid, cpu=cpu)
                running[cpu] = tid
                if tid in woken:
                    wanted["wakeup"].append((woken[tid], time - woken.pop(tid), tid))
            elif dice < 0.3:
                kernel.add(time, "sched_wakeup", "x", tid, cpu=cpu)
                if tid not in running.values():
                    woken.setdefault(tid, time)
            elif dice < 0.7:
                kernel.add(time, "syscall_entry_read", 0, cpu=cpu)
                calls[current] = time
            else:
                kernel.add(time, "syscall_exit_read", 0, cpu=cpu)
                if current in calls:
                    wanted["syscall"].append((calls[current], time - calls.pop(current), current))
        trace = self.write(**kernel.take_files())
        for kind, spans in wanted.items():
            self.assertEqual(columns(self, trace, f"spans/{kind}", "@time,@duration,@tid"), spans)
        self.assertEqual(names_total(self, trace, "wakeup/where/@tid>0", "unfinished"), len(woken))

    @needs_fuse
    def test_many_readers_share_one_pass_and_read_at_any_offset(self):
        program = RandomProgram()
        program.run(20000)
        trace = self.write(**program.recording.take_files())
        paths = [f"spans/function/{name}" for name in ("all.txt", "all.csv", "unfinished.txt")]
        paths += ["spans/function/where/begin.n>50000/all.tsv", "events/where/@tid=3/all.txt"]
        with self.mounted(trace, "nocache") as point, ThreadPoolExecutor(len(paths)) as readers:
            ends = list(readers.map(read_last_third, [point / path for path in paths]))
        for path, end in zip(paths, ends, strict=True):
            whole = self.ctffs("cat", trace, path).stdout
            self.assertTrue(end)
            self.assertEqual(end, whole[len(whole) * 2 // 3 :], path)

    @needs_fuse
    def test_a_trace_that_is_overwritten_after_its_pass_does_no_harm(self):
        program = RandomProgram()
        program.run(20000)
        trace = self.write(**program.recording.take_files())
        with self.mounted(trace, "nocache") as point:
            self.assertTrue((point / "spans/function/names.tsv").read_bytes())
            with (trace / "cpu1").open("r+b") as stream:
                changed = stream.read().replace(struct.pack("<q", 2), struct.pack("<q", 3))
                stream.seek(0)
                stream.write(changed)
            for name in ("unfinished.txt", "all.txt", "folded.txt"):
                with contextlib.suppress(OSError):
                    (point / "spans/function" / name).read_bytes()
            self.assertTrue((point / "spans/README").read_bytes())

    def wait_for(self, path, wanted):
        deadline = clock.monotonic() + SECONDS / 2
        while path.read_bytes().count(b"\n") != wanted and clock.monotonic() < deadline:
            clock.sleep(0.05)
        return path.read_bytes()

    @needs_fuse
    def test_under_follow_a_file_of_spans_only_grows(self):
        program = RandomProgram()
        program.recording.add = lambda *values, cpu: Recording.add(program.recording, *values)
        program.run(10000)
        trace = self.write(**program.recording.take_files())
        with self.mounted(trace, "follow") as point:
            path, before = point / "spans/function/all.tsv", b""
            for _ in range(3):
                now = self.wait_for(path, 1 + len(program.spans))
                self.assertEqual(now, self.ctffs("cat", trace, "spans/function/all.tsv").stdout)
                self.assertTrue(now.startswith(before) and now != before)
                before = now
                program.run(5000)
                with (trace / "cpu0").open("ab") as stream:
                    stream.write(program.recording.take_files()["cpu0"])

    @needs_fuse
    def test_under_follow_a_later_class_or_loss_changes_nothing_that_was_shown(self):
        names = ["io_begin", "io_end", "job_begin", "job_end"]
        early, late = (Recording(dict.fromkeys(names[:count], ""), "vtid") for count in (3, 4))
        late.streams = early.streams
        for time, name in ((1, "job_begin"), (2, "io_begin"), (3, "io_end"), (4, "io_begin")):
            early.add(time, name, 7)
        trace = self.write(**early.take_files())
        with self.mounted(trace, "follow") as point:
            path = point / "spans/paired/columns/name,@duration,@depth,@lossy.csv"
            self.assertEqual(self.wait_for(path, 2).split()[1:], [b"io,1,0,0"])
            for time, name in ((7, "io_end"), (8, "job_end"), (20, "job_begin"), (22, "job_end")):
                late.add(time, name, 7)
                late.end_packet(discarded=time == 7)
            with (trace / "metadata").open("a") as metadata, (trace / "cpu0").open("ab") as stream:
                print(late.metadata.removeprefix(early.metadata), file=metadata, flush=True)
                stream.write(late.take_files()["cpu0"])
            self.assertEqual(
                self.wait_for(path, 4).split()[1:], [b"io,1,0,0", b"io,3,0,1", b"job,2,0,0"]
            )


main()
