#!/usr/bin/env python3
"""How each kind of span pairs its events."""

from harness import TraceTest, main
from recording import ENTRY, EXIT, FUNCTIONS, KERNEL, Recording, columns


class Spans(TraceTest):
    def spans(self, recording, kind, fields="name,@time,@duration"):
        self.trace = self.write(**recording.take_files())
        return columns(self, self.trace, f"spans/{kind}", fields)

    def unfinished(self, kind):
        rows = self.table(self.trace, f"spans/{kind}/names.tsv")
        return {row["name"]: int(row["unfinished"]) for row in rows if row["unfinished"] != "0"}

    def test_a_system_call_follows_its_thread_to_another_cpu(self):
        kernel = Recording(KERNEL)
        kernel.add(1, "syscall_entry_read", 1, cpu=2)
        kernel.switch(2, 0, 7)
        kernel.add(3, "syscall_entry_read", 4)
        kernel.switch(4, 7, 8)
        kernel.add(5, "syscall_exit_read", 0)
        kernel.switch(6, 0, 7, cpu=1)
        kernel.add(9, "syscall_exit_read", -2, cpu=1)
        self.assertEqual(
            self.spans(kernel, "syscall", "name,@time,@duration,@tid,@comm,@cpu,end.@cpu,fd,ret"),
            [("read", 3, 6, 7, "t7", 0, 1, 4, -2)],
        )
        notes = self.cat(self.trace, "spans/syscall/passed-over.txt")
        self.assertRegex(notes, "no begin event: 1 ")
        self.assertRegex(notes, "thread is unknown: 1 ")
        for expression, count in {"ret=-ENOENT": 1, "begin.ret<0": 0, "end.name=*exit*": 1}.items():
            found = columns(self, self.trace, f"spans/syscall/where/{expression}", "name")
            self.assertEqual(len(found), count, expression)

    def test_a_second_begin_or_another_exit_leaves_a_call_unfinished(self):
        kernel = Recording(KERNEL)
        kernel.switch(1, 0, 7)
        for time, name in enumerate(
            ["entry_read", "entry_write", "exit_write", "entry_read", "exit_write", "exit_read"], 2
        ):
            kernel.add(time, f"syscall_{name}", time)
        self.assertEqual(self.spans(kernel, "syscall"), [("write", 3, 1)])
        self.assertEqual(self.unfinished("syscall"), {"read": 2})
        self.assertRegex(
            self.cat(self.trace, "spans/syscall/unfinished.txt"), r"(?s)fd = 2\b.*fd = 5\b"
        )

    def test_the_other_names_of_system_calls(self):
        for begin, end, fields, values, name in (
            ("compat_syscall_entry_read", "compat_syscall_exit_read", "", [], "read"),
            ("sys_exit_group", "exit_syscall", "", [], "exit_group"),
            ("compat_sys_read", "exit_syscall", "", [], "read"),
            ("sys_enter_read", "sys_exit_read", "", [], "read"),
            ("syscalls:sys_enter_read", "syscalls:sys_exit_read", "perf_ip", [0], "read"),
            ("raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "perf_ip id", [0, 202], 202),
        ):
            kernel = Recording({begin: fields, end: fields}, "tid")
            kernel.add(1, begin, 7, *values)
            kernel.add(3, end, 7, *values)
            self.assertEqual(self.spans(kernel, "syscall"), [(name, 1, 2)], begin)

    def test_a_numbered_return_from_a_signal_handler_is_not_unfinished(self):
        kernel = Recording({"sys_enter": "id", "sys_exit": "id"}, "tid")
        for time, (begin, end) in enumerate([(15, -1), (0, 0), (1, 2)]):
            kernel.add(2 * time, "sys_enter", 7, begin)
            kernel.add(2 * time + 1, "sys_exit", 7, end)
        self.assertEqual(self.spans(kernel, "syscall"), [(0, 2, 1)])
        self.assertEqual(columns(self, self.trace, "spans/syscall/unfinished", "name"), [(1,)])

    def test_interrupts_nest_on_their_cpu(self):
        classes = {"irq_handler_entry": "irq name:s", "irq_handler_exit": "irq"}
        kernel = Recording({**classes, "softirq_entry": "vec", "softirq_exit": "vec"})
        kernel.add(1, "irq_handler_entry", 5, "eth0")
        kernel.add(2, "irq_handler_entry", 6, "ahci")
        kernel.add(3, "irq_handler_exit", 6, cpu=1)
        kernel.add(5, "irq_handler_exit", 6)
        kernel.add(11, "irq_handler_exit", 5)
        for time, vector in ((20, 1), (30, 77)):
            kernel.add(time, "softirq_entry", vector)
            kernel.add(time + 4, "softirq_exit", vector)
        self.assertEqual(
            self.spans(kernel, "irq", "name,@duration,@self,@depth"),
            [("ahci", 3, 3, 1), ("eth0", 10, 7, 0)],
        )
        self.assertEqual(columns(self, self.trace, "spans/softirq", "name"), [("TIMER",), (77,)])

    def test_running_and_wakeup(self):
        kernel = Recording(KERNEL)
        kernel.switch(1, 0, 7)
        kernel.add(1, "tick", 0, cpu=1)
        kernel.add(2, "sched_wakeup", "t7", 7)
        kernel.add(3, "sched_wakeup", "before", 8)
        kernel.add(4, "sched_wakeup", "before", 8)
        kernel.switch(10, 0, 8, cpu=1)
        kernel.switch(12, 7, 9)
        kernel.add(20, "sched_wakeup", "t7", 7)
        self.assertCountEqual(
            self.spans(kernel, "running", "name,@tid,@cpu,@time,@duration"),
            [("t0", 0, 0, 1, 0), ("t7", 7, 0, 1, 11), ("t9", 9, 0, 12, 8)]
            + [("t0", 0, 1, 1, 9), ("t8", 8, 1, 10, 10)],
        )
        self.assertEqual(
            columns(self, self.trace, "spans/wakeup", "name,@tid,begin.@tid,@time,@duration"),
            [("t8", 8, 7, 3, 7)],
        )
        self.assertEqual(self.unfinished("wakeup"), {"t7": 1})

    def test_each_trace_ends_its_own_running_spans(self):
        short, long = Recording(KERNEL), Recording(KERNEL)
        for recording, end in ((short, 5), (long, 9)):
            recording.switch(1, 0, end)
            recording.add(end, "tick", 0, cpu=1)
        trace = self.write(**short.take_files("a/"), **long.take_files("b/"))
        self.assertEqual(
            columns(self, trace, "spans/running/where/@tid>0", "@tid,@duration"), [(5, 4), (9, 8)]
        )

    def test_block_requests(self):
        fields, sda1 = "dev sector nr_sector", 8 << 20 | 1
        kernel = Recording({"block_rq_issue": fields, "block_rq_complete": fields})
        kernel.add(1, "block_rq_issue", sda1, 100, 8)
        kernel.add(2, "block_rq_issue", sda1, 100, 8)
        kernel.add(3, "block_rq_issue", sda1, 200, 0)
        kernel.add(4, "block_rq_complete", sda1 + 1, 100, 8)
        kernel.add(5, "block_rq_complete", sda1, 200, 0)
        kernel.add(7, "block_rq_complete", sda1, 100, 8, cpu=1)
        self.assertEqual(self.spans(kernel, "block"), [("8:1", 2, 5)])
        self.assertEqual(self.unfinished("block"), {"8:1": 1})

    def test_functions_unwind_as_after_longjmp(self):
        program = Recording(FUNCTIONS, "vtid procname:s")
        for time, name, address in (
            (0, ENTRY, 1),
            (10, ENTRY, 2),
            (20, ENTRY, 3),
            (30, ENTRY, 4),
            (35, EXIT, 4),
            (50, EXIT, 2),
            (60, ENTRY, 4),
            (61, EXIT, 4),
        ):
            program.add(time, name, 7, "app", address)
        self.assertEqual(
            self.spans(program, "function", "name,@duration,@self,@depth"),
            [("0x4", 5, 5, 3), ("0x2", 40, 35, 1), ("0x4", 1, 1, 1)],
        )
        self.assertEqual(self.unfinished("function"), {"0x1": 1, "0x3": 1})
        self.assertEqual(
            self.cat(self.trace, "spans/function/folded.txt").splitlines(),
            ["app;0x1;0x2 35", "app;0x1;0x2;0x3;0x4 5", "app;0x1;0x4 1"],
        )
        self.assertEqual(
            self.cat(self.trace, "spans/function/where/@duration<5/folded.txt"), "app;0x1;0x4 1\n"
        )

    def test_a_fast_exit_closes_the_newest_call_of_its_own_process(self):
        entry, leave = (name.replace(":", "_fast:") for name in FUNCTIONS)
        program = Recording({entry: "addr", leave: ""}, "vtid vpid")
        program.add(1, entry, 1, 1, 0xA)
        program.add(2, entry, 1, 2, 0xB)
        program.add(5, leave, 1, 1)
        self.assertEqual(self.spans(program, "function"), [("0xA", 1, 4)])

    def test_a_callback_is_named_by_another_session_of_its_host(self):
        register, start, end = (
            "ros2:rclcpp_callback_register",
            "ros2:callback_start",
            "ros2:callback_end",
        )
        init = Recording({register: "callback symbol:s"}, "vtid vpid", 'hostname = "robot";')
        init.add(1, register, 5, 5, 0x10, "on_timer()")
        files = init.take_files("init/")
        for host, pid, time in (("robot", 5, 10), ("robot", 6, 20), ("laptop", 5, 30)):
            run = Recording(
                {start: "callback", end: "callback"}, "vtid vpid", f'hostname = "{host}";'
            )
            run.add(time, start, 9, pid, 0x10)
            run.add(time + 1, end, 9, pid, 0x10)
            files.update(run.take_files(f"{time}/"))
        self.assertEqual(
            columns(self, self.write(**files), "spans/callback", "name"),
            [("on_timer()",), ("0x10",), ("0x10",)],
        )

    def test_paired_spans_may_overlap(self):
        names = ["a:io_begin", "a:io_end", "a:job_start", "a:job_stop", "p:f", "p:f__return"]
        program = Recording(dict.fromkeys([*names, "a:lone_begin"], ""), "vtid")
        for time, number in ((0, 0), (5, 2), (10, 1), (12, 4), (13, 5), (20, 3)):
            program.add(time, names[number], 7)
        self.assertEqual(
            self.spans(program, "paired", "name,@duration,@self"),
            [("a:io", 10, 10), ("p:f", 1, 1), ("a:job", 15, 14)],
        )
        self.assertEqual(set(self.ls(self.trace, "spans")) - {"README"}, {"between", "paired"})

    def test_between_pairs_by_keys_and_finds_a_leak(self):
        heap = Recording({"malloc": "ptr pool:s", "free": "ptr pool:s", "other": ""}, "vtid")
        for time, name, tid, pointer, pool in (
            (1, "malloc", 7, 16, "a"),
            (2, "malloc", 7, 16, "b"),
            (3, "malloc", 7, 32, "a"),
            (9, "free", 8, 16, "a"),
        ):
            heap.add(time, name, tid, pointer, pool)
        self.assertEqual(self.spans(heap, "between/malloc..free,ptr"), [("malloc", 2, 7)])
        for argument, wanted in {
            "malloc..free,ptr,pool": [(1, 8)],
            "malloc..free,ptr,@tid": [],
            "malloc..free": [],
            "malloc..malloc": [(1, 1), (2, 1)],
        }.items():
            found = columns(self, self.trace, f"spans/between/{argument}", "@time,@duration")
            self.assertEqual(found, wanted, argument)
        self.assertIn(
            "ptr = 32", self.cat(self.trace, "spans/between/malloc..free,ptr/unfinished.txt")
        )
        for argument, reason in {
            "maloc..free": "`malloc`",
            "malloc..other,ptr": "`other` has no field `ptr`",
            "malloc": r"BEGIN\.\.END",
            "malloc..free" + ",ptr" * 17: "at most 16 keys",
        }.items():
            result = self.ctffs("cat", self.trace, f"spans/between/{argument}/all.txt", status=1)
            self.assertRegex(result.stderr.decode(), reason)

    def test_a_window_keeps_the_spans_that_overlap_it(self):
        program = Recording(FUNCTIONS, "vtid")
        for time, name, address in ((0, ENTRY, 1), (1, ENTRY, 2), (2, EXIT, 2), (100, EXIT, 1)):
            program.add(time, name, 7, address)
        self.trace = self.write(**program.take_files())
        for window, wanted in {"+50ns,1ns": [100], "+2ns..": [1, 100], "..+1ns": [100]}.items():
            found = columns(self, self.trace, f"spans/function/by-time/{window}", "@duration")
            self.assertEqual([duration for (duration,) in found], wanted, window)

    def test_a_span_is_lossy_if_any_stream_lost_events_while_it_was_open(self):
        program = Recording({**FUNCTIONS, "tick": ""}, "vtid")
        program.streams[2].sequence = 40
        program.add(15, "tick", 9, cpu=2)
        program.add(40, "tick", 8, cpu=1)
        program.end_packet(cpu=1)
        program.add(50, "tick", 8, cpu=1)
        program.end_packet(cpu=1, discarded=2)
        for begin, end in ((10, 20), (21, 39), (45, 46), (50, 70)):
            program.add(begin, ENTRY, 7, 1)
            program.add(end, EXIT, 7, 1)
        self.assertEqual(
            self.spans(program, "function", "@time,@lossy"), [(10, 1), (21, 0), (45, 1), (50, 0)]
        )

    def test_a_span_that_ends_before_it_begins_is_passed_over(self):
        program = Recording(FUNCTIONS, "vtid")
        for time, name in ((10, ENTRY), (5, EXIT), (20, ENTRY), (21, EXIT)):
            program.add(time, name, 7, 1)
        self.assertEqual(self.spans(program, "function"), [("0x1", 20, 1)])
        self.assertRegex(
            self.cat(self.trace, "spans/function/passed-over.txt"), "before they begin: 1 "
        )

    def test_a_name_that_no_span_has_gets_a_hint(self):
        kernel = Recording(KERNEL, "tid")
        kernel.add(1, "syscall_entry_write", 7, 1)
        kernel.add(2, "syscall_exit_write", 7, 1)
        trace = self.write(**kernel.take_files())
        self.assertIn("`write`", self.cat(trace, "spans/syscall/where/name=wirte/hint.txt"))
        self.assertNotIn("hint.txt", self.ls(trace, "spans/syscall/where/name=write"))


main()
