#!/usr/bin/env python3
"""The derived fields, and the threads that they tell."""

import random
from collections import Counter

from harness import TraceTest, main
from recording import KERNEL, Recording, cell, columns

PROCESSES = {
    **KERNEL,
    "lttng_statedump_process_state": "tid pid name:s",
    "sched_process_fork": "child_tid child_pid",
    "sched_process_exec": "filename:s tid",
}


class Threads(TraceTest):
    def ticks(self, files, fields="@tid"):
        return columns(self, self.write(**files), "events/where/name=tick", fields)

    def test_an_event_belongs_to_the_thread_of_its_cpu(self):
        kernel = Recording(KERNEL)
        kernel.add(1, "tick", 0)
        kernel.switch(2, 5, 7)
        kernel.add(3, "tick", 0, cpu=1)
        kernel.add(4, "tick", 0)
        kernel.switch(5, 0, 9, cpu=1)
        kernel.add(6, "tick", 0, cpu=1)
        kernel.add(7, "tick", 0, cpu=2)
        self.assertEqual(
            columns(self, self.write(**kernel.take_files()), "events", "@time,@cpu,@tid,@comm"),
            [
                (1, 0, 5, "t5"),
                (2, 0, 5, "t5"),
                (3, 1, 0, "t0"),
                (4, 0, 7, "t7"),
                (5, 1, 0, "t0"),
                (6, 1, 9, "t9"),
                (7, 2, None, None),
            ],
        )

    def test_the_state_dump_a_fork_and_an_exec_describe_a_thread(self):
        kernel = Recording(PROCESSES)
        kernel.add(1, "lttng_statedump_process_state", 7, 6, "old")
        kernel.switch(2, 0, 7)
        kernel.add(3, "tick", 0)
        kernel.add(4, "sched_process_fork", 8, 8)
        kernel.switch(5, 7, 8)
        kernel.add(6, "sched_process_exec", "/usr/bin/a-very-long-program-name", 8)
        kernel.add(7, "tick", 0)
        self.assertEqual(
            self.ticks(kernel.take_files(), "@tid,@pid,@comm"),
            [(7, 6, "t7"), (8, 8, "a-very-long-pro")],
        )

    def test_an_exec_tells_the_process(self):
        kernel = Recording(PROCESSES)
        kernel.switch(1, 0, 7)
        kernel.add(2, "tick", 0)
        kernel.add(3, "sched_process_exec", "/bin/ssh", 7)
        self.assertEqual(self.ticks(kernel.take_files(), "@tid,@pid"), [(7, 7)])

    def test_an_entry_whose_exit_is_not_recorded_explains_no_sleep(self):
        switch = "prev_comm:s prev_tid prev_state next_comm:s next_tid"
        for entry in ("timer_hrtimer_expire_entry", "irq_handler_entry", "softirq_entry"):
            classes = {"sched_switch": switch, "sched_waking": "tid", "sys_enter_read": "fd"}
            kernel = Recording({**classes, entry: "irq vec"})
            kernel.add(1, "sys_enter_read", 3)
            kernel.add(2, "sched_switch", "a", 1, 1, "b", 2)
            kernel.add(3, entry, 1, 1)
            kernel.add(900, "sched_waking", 1)
            kernel.add(910, "sched_switch", "b", 2, 1, "a", 1)
            kernel.add(920, "sched_waking", 2)
            sleeps = "spans/state/where/name=sleeping,@duration>5"
            self.assertEqual(
                columns(self, self.write(**kernel.take_files()), sleeps, "@tid,@cause,@syscall"),
                [(1, None, None), (2, "thread", None)],
            )

    def test_contexts_come_first_and_the_environment_last(self):
        env = 'vpid = 40; procname = "app"; hostname = "box";'
        full = Recording({"tick": ""}, "vtid vpid procname:s", env)
        full.add(1, "tick", 12, 11, "worker")
        bare = Recording({"tick": ""}, "vtid", env)
        bare.add(2, "tick", 41)
        self.assertEqual(
            self.ticks(
                {**full.take_files("a/"), **bare.take_files("b/")}, "@tid,@pid,@comm,@host,@trace"
            ),
            [(12, 11, "worker", "box", "a"), (41, 40, "app", "box", "b")],
        )

    def test_perf_nanos6_and_zephyr(self):
        switch = "prev_comm:s prev_pid next_comm:s next_pid"
        own = "perf_ip perf_tid perf_pid perf_cpu"
        perf = Recording({"sched:sched_switch": f"{own} {switch}", "tick": own}, cpu_field="other")
        perf.add(1, "sched:sched_switch", 0, 3, 3, 2, "a", 3, "b", 4)
        perf.add(2, "tick", 0, 4, 3, 2)
        self.assertEqual(self.ticks(perf.take_files(), "@tid,@pid,@comm,@cpu"), [(4, 3, "b", 2)])
        nanos6 = Recording({"sched_switch": switch, "tick": ""})
        nanos6.add(1, "sched_switch", "a", 3, "b", 4)
        nanos6.add(2, "tick")
        self.assertEqual(self.ticks(nanos6.take_files(), "@tid,@comm"), [(4, "b")])
        zephyr = Recording(
            {"thread_switched_in": "thread_id name:s", "tick": ""}, cpu_field="other"
        )
        zephyr.add(1, "thread_switched_in", 0x20000100, "main")
        zephyr.add(2, "tick")
        self.assertEqual(
            self.ticks(zephyr.take_files(), "@tid,@comm,@cpu"), [(0x20000100, "main", None)]
        )

    def test_the_thread_is_known_from_a_switch_as_far_as_a_loss(self):
        for loss in ("discarded", "missing", "damaged"):
            kernel = Recording(KERNEL)
            kernel.switch(1, 0, 7)
            kernel.switch(1, 0, 8, cpu=1)
            kernel.end_packet()
            for time in (2, 3):
                kernel.add(time, "tick", 0)
                if loss == "damaged":
                    kernel.streams[0].events += b"\xff" * 10
                kernel.end_packet(discarded=3 * (loss == "discarded" and time == 3))
                kernel.streams[0].sequence += loss == "missing"
            kernel.add(4, "tick", 0)
            kernel.add(5, "tick", 0, cpu=1)
            kernel.switch(6, 6, 9)
            kernel.add(7, "tick", 0)
            trace = self.write(**kernel.take_files())
            self.assertEqual(
                columns(self, trace, "events/where/name=tick", "@tid", status=None),
                [(7,), (None,), (6,), (8,), (9,)],
                loss,
            )

    def test_threads_carry_across_directories_with_one_uuid(self):
        kernel, other = Recording(KERNEL, uuid=1), Recording(KERNEL, uuid=2)
        kernel.switch(1, 0, 7)
        first = kernel.take_files("chunk-1/")
        kernel.add(2, "tick", 0)
        other.add(3, "tick", 0)
        files = {**first, **kernel.take_files("chunk-2/"), **other.take_files("other/")}
        self.assertEqual(self.ticks(files), [(7,), (None,)])

    def test_a_switch_that_lacks_its_fields_is_explained(self):
        for fields, values in (("next_tid:s", ["x"]), ("", [])):
            kernel = Recording({"sched_switch": fields, "tick": ""})
            kernel.add(1, "sched_switch", *values)
            kernel.add(2, "tick")
            trace = self.write(**kernel.take_files())
            self.assertEqual(columns(self, trace, "events", "@tid"), [(None,), (None,)])
            self.assertRegex(
                self.cat(trace, "events/where/@tid=1/hint.txt"), "`sched_switch`.*`next_tid`"
            )
            result = self.ctffs("cat", trace, "spans/running/all.txt", status=1)
            self.assertIn(b"`next_tid`", result.stderr)

    def test_every_chunk_knows_its_threads(self):
        """Each thread is described once, long before most of its events."""
        for context in ("", "tid"):
            chance, kernel = random.Random(1), Recording(PROCESSES, context)
            running, wanted = {}, []
            for tid in range(1, 50):
                own = [0] * bool(context)
                kernel.add(tid, "lttng_statedump_process_state", *own, tid, tid + 100, f"t{tid}")
            for time in range(100, 40000):
                cpu = chance.randrange(4)
                tid = running.get(cpu)
                own = [tid or 0] * bool(context)
                if tid is None or chance.random() < 0.0005:
                    running[cpu] = new = chance.randrange(1, 50)
                    old = tid or 0
                    kernel.add(time, "sched_switch", *own, f"t{old}", old, f"t{new}", new, cpu=cpu)
                else:
                    kernel.add(time, "tick", *own, 0, cpu=cpu)
                    wanted.append((time, tid, tid + 100, f"t{tid}"))
            trace, fields = self.write(**kernel.take_files()), "@time,@tid,@pid,@comm"
            self.assertEqual(columns(self, trace, "events/where/name=tick", fields), wanted)
            chosen = wanted[-1][1]
            self.assertEqual(
                columns(self, trace, f"events/by-time/+30us../where/@tid={chosen},n=0", fields),
                [row for row in wanted if row[0] >= 30001 and row[1] == chosen],
            )

    def test_log_levels_compare_by_name(self):
        levels = Recording({"error": "", "note": "", "plain": ""})
        levels.metadata = levels.metadata.replace('"error";', '"error"; loglevel = 3;')
        levels.metadata = levels.metadata.replace('"note";', '"note"; loglevel = 6;')
        for time, name in enumerate(levels.ids):
            levels.add(time, name)
        trace = self.write(**levels.take_files())
        for expression, wanted in {
            "@loglevel<=WARNING": [("error", 3)],
            "@loglevel=trace_info": [("note", 6)],
            "@loglevel>=0": [("error", 3), ("note", 6)],
            "!(@loglevel>=0)": [("plain", None)],
        }.items():
            self.assertEqual(
                columns(self, trace, f"events/where/{expression}", "name,@loglevel"), wanted
            )

    def test_a_step_rounds_a_time_down(self):
        kernel = Recording(KERNEL)
        for time in (500, 1499, 1500, 3600):
            kernel.add(time, "tick", 0)
        self.assertEqual(
            self.ticks(kernel.take_files(), "@elapsed,@elapsed:1us,@time:1us"),
            [(0, 0, 0), (999, 0, 1000), (1000, 1000, 1000), (3100, 3000, 3000)],
        )

    def test_the_table_of_threads(self):
        kernel = Recording(PROCESSES)
        kernel.add(1, "lttng_statedump_process_state", 7, 6, "t7")
        kernel.switch(10, 0, 7)
        kernel.add(15, "tick", 0)
        kernel.switch(40, 7, 0)
        kernel.switch(45, 0, 7, cpu=1)
        kernel.add(50, "tick", 0, cpu=1)
        rows = self.table(self.write(**kernel.take_files()), "threads.tsv")
        self.assertEqual(
            " ".join(rows[0]),
            "trace tid pid comm events cpu_ns first_ns last_ns"
            " thread ppid process runnable_ns sleeping_ns unknown_ns",
        )
        self.assertEqual(
            [tuple(map(cell, row.values())) for row in rows],
            [
                (".", 7, 6, "t7", 3, 35, 10, 50, 1, None, None, None, 0, 14),
                (".", 0, None, "t0", 2, 19, 1, 50, 2, None, None, None, None, None),
                (".", 0, None, "t0", 1, 0, 45, 45, 3, None, None, None, None, None),
            ],
        )

    def test_user_space_events_from_before_the_kernels_are_of_the_same_thread(self):
        kernel = Recording(KERNEL, env='hostname = "h";', uuid=1)
        program = Recording({"tick": "n"}, "vpid vtid", env='hostname = "h";', uuid=2)
        program.add(1, "tick", 7, 7, 0)
        kernel.switch(5, 0, 7)
        program.add(6, "tick", 7, 7, 0)
        kernel.switch(8, 7, 0)
        found = self.ticks({**kernel.take_files("k/"), **program.take_files("u/")}, "@thread")
        self.assertEqual(len(found), 2)
        self.assertEqual(found[0], found[1])

    def test_a_switch_may_be_lost_before_the_small_events_that_fill_a_packet(self):
        kernel = Recording(KERNEL)
        kernel.add(1, "sched_switch", "t0", 0, "t7", 7)
        for time in range(2, 223):
            kernel.add(time, "tick", 0)
        kernel.add(223, "sched_wakeup", "abc", 9)
        kernel.end_packet(discarded=1)
        files = kernel.take_files()
        self.assertEqual(len(files["cpu0"]), 4096)
        # The last five begin within 128 bytes of the end.
        self.assertEqual(self.ticks(files), [(7,)] * 216 + [(None,)] * 5)

    def test_counts_are_those_of_the_events_one_by_one(self):
        chance = random.Random(3)
        classes = {**KERNEL, "text": "a:s n b:s", **{f"c{n}": "n" for n in range(600)}}
        kernel, running, time = Recording(classes), [1, 2, 3], 0
        for following in range(4, 20000):
            cpu, dice = chance.randrange(3), chance.random()
            time += chance.randrange(2)
            if dice < 0.03:
                kernel.switch(time, running[cpu], following, cpu=cpu)
                running[cpu] = following
            elif dice < 0.2:
                kernel.add(time, "text", "x" * chance.randrange(9), 0, "", cpu=cpu)
            else:
                kernel.add(time, f"c{chance.randrange(600)}", 0, cpu=cpu)
            if dice > 0.998:
                kernel.end_packet(cpu, discarded=chance.randrange(2))
        trace = self.write(**kernel.take_files())
        for keys in ("name,@cpu", "@tid", "@comm,name"):
            counted = self.cat(trace, f"events/count-by/{keys}.tsv").splitlines()[1:]
            rows = [tuple(map(cell, line.split("\t"))) for line in counted]
            self.assertEqual(
                {row[:-1]: row[-1] for row in rows}, Counter(columns(self, trace, "events", keys))
            )


main()
