#!/usr/bin/env python3
"""`@file` and `spans/io/`."""

import random
import time
from collections import Counter
from pathlib import Path

from harness import TraceTest, main, needs_fuse
from recording import Recording, columns

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CWD, CLOEXEC = -100, 0x80000
PEER = "family {}port v4addr[4] v6addr[8]"
# The fields of each call's entry, and those of its exit after `ret`.
CALLS = {
    **dict.fromkeys(["read", "write", "fsync", "close", "fchdir", "sendmmsg", "lseek"], ("fd", "")),
    "openat": ("dfd filename:s flags", ""),
    "creat": ("pathname:s", ""),
    "newfstatat": ("dfd filename:s", ""),
    "mmap": ("flags fd", ""),
    "chdir": ("filename:s", ""),
    "dup": ("fildes", ""),
    "dup2": ("oldfd newfd", ""),
    "dup3": ("oldfd newfd flags", ""),
    "fcntl": ("fd cmd arg", ""),
    "ioctl": ("fd cmd", ""),
    "close_range": ("fd max_fd flags", ""),
    "pipe2": ("flags", "fildes[2]"),
    "socketpair": ("family type protocol", "socket[2]"),
    "socket": ("family type protocol", ""),
    "connect": ("fd " + PEER.format("d"), ""),
    "accept4": ("fd flags", PEER.format("s")),
    "eventfd2": ("flags", ""),
    "memfd_create": ("flags", ""),
    "sendfile64": ("out_fd in_fd", ""),
    "splice": ("fd_in fd_out", ""),
    "clone": ("flags", ""),
    "unshare": ("unshare_flags", ""),
    "execve": ("", ""),
}
CLASSES = {
    **{f"syscall_entry_{name}": entry for name, (entry, _) in CALLS.items()},
    **{f"syscall_exit_{name}": f"ret {more}" for name, (_, more) in CALLS.items()},
    "syscall_entry_unknown": "id args[3]",
    "syscall_exit_unknown": "id ret",
    "sched_switch": "prev_comm:s prev_tid prev_state next_comm:s next_tid",
    "sched_waking": "comm:s tid",
    "sched_process_fork": "parent_tid child_tid child_pid",
    "sched_process_exec": "filename:s tid",
    "sched_process_exit": "tid",
    "lttng_statedump_process_state": "tid pid file_table_address",
    "lttng_statedump_file_descriptor": "file_table_address fd flags filename:s",
}


class Kernel(Recording):
    """Each event comes 10 ns after the last, and is made by `tid` on `cpu`."""

    def __init__(self, classes=None, has_tids=True):
        super().__init__(classes or CLASSES, "tid" if has_tids else "")
        self.time, self.tid, self.cpu, self.has_tids = 0, 1, 0, has_tids
        self.expected = []

    def event(self, name, *values):
        self.time += 10
        self.add(self.time, name, *[self.tid] * self.has_tids, *values, cpu=self.cpu)

    def call(self, name, *arguments, ret=0, out=()):
        self.event(f"syscall_entry_{name}", *arguments)
        self.event(f"syscall_exit_{name}", ret, *out)

    def unknown(self, number, *arguments, ret=0):
        self.event("syscall_entry_unknown", number, *[*arguments, 0, 0, 0][:3])
        self.event("syscall_exit_unknown", number, ret)

    def open(self, path, fd, flags=0, at=CWD):
        self.call("openat", at, path, flags, ret=fd)

    def fork(self, child, pid=None, flags=None):
        if flags is not None:
            self.event("syscall_entry_clone", flags)
        self.event("sched_process_fork", self.tid, child, pid or child)
        if flags is not None:
            self.event("syscall_exit_clone", child)

    def run(self, previous, following, state=0):
        self.event("sched_switch", f"t{previous}", previous, state, f"t{following}", following)

    def expect(self, files, tid=None):
        """Reads each descriptor, and notes the file that it should have."""
        self.tid = tid or self.tid
        for fd, file in files.items():
            self.call("read", fd, ret=1)
            self.expected.append(file)


class Simulation(Kernel):
    """Threads make random calls on two CPUs. `truth` has the file of each read, by its time."""

    def __init__(self, seed, has_dump, has_losses):
        super().__init__()
        self.random, self.truth, self.to_lose, self.lost = random.Random(seed), {}, 0, 0
        first, second = ({fd: (f"/old{pid}-{fd}", fd % 2) for fd in range(4)} for pid in (1, 3))
        self.threads = {1: (1, first), 2: (1, first), 3: (3, second)}
        for tid, (pid, table) in self.threads.items() if has_dump else ():
            self.event("lttng_statedump_process_state", tid, pid, pid)
            for fd, (file, closes) in table.items():
                self.event("lttng_statedump_file_descriptor", pid, fd, closes * CLOEXEC, file)
        for step in range(600):
            self.cpu = self.cpu if self.to_lose or self.lost else self.random.randrange(2)
            self.tid = self.random.choice(list(self.threads))
            self.has_losses = has_losses and step < 590
            self.step(*self.threads[self.tid])

    def event(self, name, *values):
        if self.truth and self.has_losses and self.random.random() < 0.004:
            self.to_lose = self.random.randint(1, 12)
        if self.to_lose:
            self.to_lose, self.lost = self.to_lose - 1, self.lost + 1
            self.time += 10
            return self.end_packet(self.cpu)
        super().event(name, *values)
        if self.lost:
            self.end_packet(self.cpu, self.lost)
            self.lost = 0
        return None

    def step(self, pid, table):
        fd, other, closes = (self.random.randrange(limit) for limit in (6, 6, 2))
        free, child = min(set(range(len(table) + 1)) - set(table)), self.time + 100
        (action,) = self.random.choices(
            ["read", "open", "close", "dup3", "fork", "thread", "exec", "exit"],
            [40, 15, 15, 5, 1, 1, 2, 2],
        )
        if action == "read":
            self.truth[self.time + 10] = table.get(fd, [None])[0]
            self.call("read", fd, ret=1 if fd in table else -9)
        elif action == "open":
            table[free] = f"/{self.time}", closes
            self.open(table[free][0], free, closes * CLOEXEC)
        elif action == "close":
            self.call("close", fd, ret=0 if table.pop(fd, None) else -9)
        elif action == "dup3" and fd in table and fd != other:
            table[other] = table[fd][0], closes
            self.call("dup3", fd, other, closes * CLOEXEC, ret=other)
        elif action in ("fork", "thread"):
            self.threads[child] = (child, dict(table)) if action == "fork" else (pid, table)
            self.fork(child, self.threads[child][0], flags=0x600 * (action == "thread"))
        elif action == "exec" and [own for own, _ in self.threads.values()].count(pid) == 1:
            self.threads[self.tid] = pid, {fd: own for fd, own in table.items() if not own[1]}
            self.call("execve")
        elif action == "exit" and self.tid > 3:
            del self.threads[self.tid]
            self.event("sched_process_exit", self.tid)


def v4(port):
    return (2, port, 10, 0, 0, 7, *[0] * 8)


class Files(TraceTest):
    def verify(self, kernel, **more):
        trace = self.write(**kernel.take_files())
        found = columns(self, trace, "spans/io", "name,@file", **more)
        self.assertEqual([file for _, file in found], kernel.expected)
        return trace

    def test_paths(self):
        kernel = Kernel()
        for directory, path, file in [
            (None, "a", "./a"),
            (None, "../../x/../b", "./../../b"),
            (None, ".", "./"),
            (None, "/..//etc/./x/../passwd", "/etc/passwd"),
            (None, "", None),
            ("sub", "a", "./sub/a"),
            ("/srv/www/", "../a..b/...", "/srv/a..b/..."),
            ("../../..", ".", "/"),
            ("x" * 4000, "y" * 94, f"/{'x' * 4000}/{'y' * 94}"),
            (None, "y" * 95, None),
            ("", "a", "./a"),
        ]:
            if directory is not None:
                kernel.call("chdir", directory)
            kernel.open(path, 3)
            kernel.expect({3: file})
        self.verify(kernel)

    def test_directories(self):
        kernel = Kernel()
        kernel.open("/d", 3)
        kernel.open("a", 4, at=3)
        kernel.open("b", 5, at=99)
        kernel.open("/tmp", 6, flags=0x410002)
        kernel.call("fchdir", 3)
        kernel.call("chdir", "/missing", ret=-2)
        kernel.call("creat", "c", ret=7)
        kernel.call("fchdir", 99)
        kernel.open("e", 8)
        kernel.expect({4: "/d/a", 5: "./b", 6: None, 7: "/d/c", 8: "./e"})
        self.verify(kernel)

    def test_duplicates_and_closes(self):
        kernel = Kernel()
        kernel.open("/a", 3)
        kernel.open("/b", 4)
        kernel.call("dup", 3, ret=5)
        kernel.call("fcntl", 4, 0, 100, ret=2**31 - 1)
        kernel.call("dup2", 3, 4, ret=-9)
        kernel.call("close", 3)
        kernel.expect({3: None, 4: "/b", 5: "/a", 2**31 - 1: "/b", -1: None})
        kernel.call("dup2", 5, 4, ret=4)
        kernel.call("dup2", 77, 5, ret=5)
        kernel.expect({4: "/a", 5: None})
        self.verify(kernel)

    def test_ranges(self):
        kernel = Kernel()
        for fd in (3, 4, 31, 32, 1500, 1501, 40000):
            kernel.open(f"/{fd}", fd)
        kernel.fork(2)
        kernel.call("close_range", 4, 1500, 0)
        kernel.expect({3: "/3", 4: None, 31: None, 32: None, 1500: None, 1501: "/1501"})
        kernel.unknown(436, 1501, 2**32 - 1)
        kernel.expect({3: "/3", 1501: None, 40000: None})
        kernel.expect({4: "/4", 1500: "/1500", 40000: "/40000"}, tid=2)
        kernel.unknown(436, 4, 2**32 - 1, 4)
        kernel.expect({4: "/4", 32: "/32", 1500: None})
        kernel.call("execve")
        kernel.expect({3: "/3", 4: None, 32: None})
        self.verify(kernel)

    def test_close_on_exec(self):
        for by_event in (False, True):
            kernel = Kernel()
            kernel.open("/kept", 3)
            kernel.open("/a", 4, CLOEXEC)
            kernel.call("dup", 4, ret=5)
            kernel.call("dup3", 3, 6, CLOEXEC, ret=6)
            kernel.call("fcntl", 3, 1030, 0, ret=7)
            kernel.call("dup2", 4, 4, ret=4)
            for fd, flags, change in [
                (8, 0, ("fcntl", 8, 2, 1)),
                (9, CLOEXEC, ("fcntl", 9, 2, 0)),
                (10, 0, ("ioctl", 10, 0x5451)),
                (11, CLOEXEC, ("ioctl", 11, 0x5450)),
            ]:
                kernel.open("/b", fd, flags)
                kernel.call(*change)
            kernel.call("execve", ret=-2)
            kernel.expect({4: "/a", 6: "/kept", 7: "/kept"})
            if by_event:
                kernel.event("sched_process_exec", "/bin/x", 1)
            else:
                kernel.call("execve")
            kernel.open("/later", 12, CLOEXEC)
            kernel.expect({3: "/kept", 5: "/a", 9: "/b", 11: "/b", 12: "/later"})
            kernel.expect(dict.fromkeys([4, 6, 7, 8, 10]))
            self.verify(kernel)

    def test_objects_without_paths(self):
        kernel = Kernel()
        kernel.call("pipe2", 0, out=(3, 4))
        kernel.call("socketpair", 1, 1, 0, out=(5, 6))
        kernel.call("eventfd2", 0, ret=7)
        kernel.call("memfd_create", 1, ret=8)
        kernel.unknown(319, 1234, 0, ret=9)
        kernel.call("socket", 16, 3, 0, ret=10)
        kernel.expect({3: "pipe:1-3", 4: "pipe:1-3", 6: "unix:1-5", 7: "anon_inode:[eventfd]"})
        kernel.expect({8: "memfd:1-8", 10: "socket:1-10"})
        kernel.call("execve")
        kernel.unknown(437, CWD, ret=7)
        kernel.expect({7: None, 8: None, 9: "memfd:1-9"})
        self.verify(kernel)

    def test_connections(self):
        kernel = Kernel()
        kernel.call("socket", 2, 1 | CLOEXEC, 0, ret=3)
        kernel.call("connect", 3, *v4(80), ret=-111)
        kernel.expect({3: "tcp:1-3"})
        kernel.call("accept4", 3, 0, ret=4, out=v4(40000))
        kernel.call("accept4", 3, 0, ret=5, out=[0] * 14)
        kernel.call("connect", 3, *v4(80), ret=-115)
        kernel.call("socket", 10, 2, 0, ret=6)
        kernel.call("connect", 6, 10, 53, 0, 0, 0, 0, 0x2001, 0xDB8, 0, 0, 0, 0, 0, 1)
        kernel.call("connect", 7, *v4(80))
        kernel.expect({3: "tcp:10.0.0.7:80", 4: "tcp:10.0.0.7:40000", 5: "tcp:1-5"})
        kernel.expect({6: "udp:[2001:db8::1]:53", 7: None})
        kernel.call("execve")
        kernel.expect({3: None, 4: "tcp:10.0.0.7:40000"})
        self.verify(kernel)

    def test_what_a_child_shares(self):
        kernel = Kernel()
        kernel.call("chdir", "/old")
        kernel.open("/before", 3)
        kernel.fork(2)
        kernel.fork(3, pid=1)
        kernel.fork(4, flags=0x400)
        kernel.fork(5, flags=0x200)
        kernel.fork(6, pid=1)
        kernel.fork(7, flags=0x600)
        kernel.tid = 6
        kernel.call("unshare", 0x600)
        kernel.tid = 7
        kernel.call("execve")
        kernel.tid = 1
        kernel.open("/after", 3)
        kernel.call("chdir", "/new")
        kernel.event("sched_process_exit", 1)
        for tid, file, directory in [
            (2, "/before", "/old"),
            (3, "/after", "/new"),
            (4, "/after", "/old"),
            (5, "/before", "/new"),
            (6, "/before", "/old"),
            (7, "/before", "/new"),
        ]:
            kernel.tid = tid
            kernel.open("a", 4)
            kernel.expect({3: file, 4: f"{directory}/a"})
        self.verify(kernel)

    def test_a_descriptor_is_opened_before_its_close_returns(self):
        kernel = Kernel()
        kernel.fork(2, pid=1)
        kernel.open("/a", 3)
        kernel.event("syscall_entry_close", 3)
        kernel.tid = 2
        kernel.open("/b", 3)
        kernel.tid = 1
        kernel.event("syscall_exit_close", 0)
        kernel.expect({3: "/b"})
        self.verify(kernel)

    def test_the_state_dump(self):
        kernel = Kernel()
        kernel.event("lttng_statedump_process_state", 5, 5, 0xA0)
        kernel.event("lttng_statedump_file_descriptor", 0xA0, 3, 2, "/log")
        kernel.event("lttng_statedump_file_descriptor", 0xA0, 4, CLOEXEC, "socket:[7]")
        kernel.event("lttng_statedump_file_descriptor", 0xB0, 3, 0, "/other")
        kernel.event("lttng_statedump_file_descriptor", 0xC0, 3, 0, "/of nobody")
        kernel.event("lttng_statedump_process_state", 6, 6, 0xA0)
        kernel.event("lttng_statedump_process_state", 7, 5, 0xB0)
        kernel.expect({3: "/log", 4: "socket:[7]"}, tid=5)
        kernel.expect({3: "/other", 4: None}, tid=7)
        kernel.expect({4: "socket:[7]"}, tid=6)
        kernel.call("execve")
        kernel.expect({3: "/log", 4: None})
        self.verify(kernel)

    def test_early_lttng(self):
        kernel = Kernel(
            {
                "lttng_statedump_process_state": "tid pid",
                "lttng_statedump_file_descriptor": "pid fd filename:s",
                "sys_open": "filename:s flags",
                "sys_read": "fd",
                "sys_execve": "",
                "exit_syscall": "ret",
            }
        )
        kernel.event("lttng_statedump_process_state", 5, 5)
        kernel.event("lttng_statedump_process_state", 6, 5)
        kernel.event("lttng_statedump_file_descriptor", 5, 3, "/log")
        kernel.tid = 6
        for call, ret in [
            (("sys_open", "/a", 0), 4),
            (("sys_read", 3), 1),
            (("sys_execve",), 0),
            (("sys_read", 3), 1),
            (("sys_read", 4), 1),
        ]:
            kernel.event(*call)
            kernel.event("exit_syscall", ret)
        kernel.expected = ["/log", None, "/a"]
        self.verify(kernel)

    def test_a_fork_that_does_not_tell_the_process(self):
        kernel = Kernel({**CLASSES, "sched_process_fork": "parent_tid child_tid"})
        kernel.open("/a", 3)
        for child, call in [
            (2, ("syscall_entry_clone", 17)),
            (3, ("syscall_entry_unknown", 58, 0, 0, 0)),
            (4, ("syscall_entry_unknown", 435, 0, 0, 0)),
        ]:
            kernel.event(*call)
            kernel.event("sched_process_fork", 1, child)
        for tid, file in [(2, "/a"), (3, "/a"), (4, None)]:
            kernel.expect({3: file}, tid=tid)
        kernel.call("close", 3)
        kernel.expect({3: None}, tid=1)
        kernel.expect({3: "/a"}, tid=2)
        self.verify(kernel)

    def test_perf_has_no_paths(self):
        calls = {"openat": "dfd filename flags", "socket": "family type protocol", "read": "fd"}
        classes = {f"syscalls:sys_enter_{name}": f"perf_tid {calls[name]}" for name in calls}
        classes |= {f"syscalls:sys_exit_{name}": "perf_tid ret" for name in calls}
        kernel = Kernel(classes, has_tids=False)
        for name, arguments, ret in [
            ("socket", (1, 1, 0), 3),
            ("read", (3,), 5),
            ("openat", (2**32 + CWD, 0x7000, 0), 3),
            ("read", (3,), 6),
        ]:
            kernel.event(f"syscalls:sys_enter_{name}", 9, *arguments)
            kernel.event(f"syscalls:sys_exit_{name}", 9, ret)
        found = columns(self, self.write(**kernel.take_files()), "spans/io", "@file,@bytes")
        self.assertEqual(found, [("unix:9-3", 5), (None, 6)])

    def test_bytes_and_copies(self):
        kernel = Kernel()
        kernel.open("/a", 3)
        kernel.open("/b", 4)
        kernel.call("write", 3, ret=10)
        kernel.call("read", 3, ret=-11)
        kernel.call("fsync", 3)
        kernel.call("lseek", 3, ret=99)
        kernel.call("sendmmsg", 4, ret=2)
        kernel.call("sendfile64", 4, 3, ret=20)
        kernel.call("splice", 4, 9, ret=30)
        kernel.unknown(326, 3, 0, 4, ret=40)
        kernel.event("syscall_entry_read", 4)
        trace = self.write(**kernel.take_files())
        self.assertEqual(
            columns(self, trace, "spans/io", "name,@file,@bytes"),
            [
                ("write", "/a", 10),
                ("read", "/a", 0),
                ("sync", "/a", None),
                ("write", "/b", None),
                ("read", "/a", 20),
                ("write", "/b", 20),
                ("read", "/b", 30),
                ("write", None, 30),
                ("read", "/a", 40),
                ("write", "/b", 40),
            ],
        )
        for kind in ("io", "syscall"):
            found = columns(self, trace, f"spans/{kind}/unfinished", "name,@file")
            self.assertEqual(found, [("read", "/b")])

    def test_a_number_means_nothing_where_no_call_has_a_name(self):
        kernel = Kernel({name: CLASSES[name] for name in CLASSES if name.endswith("unknown")})
        kernel.unknown(326, 3, 0, 4, ret=40)
        self.verify(kernel)

    def test_events_calls_and_states(self):
        kernel = Kernel()
        kernel.run(0, 1)
        kernel.open("/db", 0)
        kernel.call("newfstatat", 0, "")
        kernel.call("newfstatat", 0, "/x")
        kernel.call("mmap", 0x22, 0)
        kernel.call("mmap", 1, 0)
        kernel.unknown(334, 0)
        kernel.event("syscall_entry_fsync", 0)
        kernel.run(1, 2, state=2)
        kernel.tid = 2
        kernel.event("sched_waking", "t1", 1)
        kernel.run(2, 1)
        kernel.tid = 1
        kernel.event("syscall_exit_fsync", 0)
        kernel.call("close", 0)
        trace = self.write(**kernel.take_files())
        files = ["/db", "/db", None, None, "/db", None, "/db", "/db"]
        calls = columns(self, trace, "spans/syscall", "@file")
        self.assertEqual(calls, [(file,) for file in files])
        events = columns(self, trace, "events/where/name=syscall_*", "@file")
        self.assertEqual(events, [(file,) for file in files for _ in range(2)])
        sleeps = columns(self, trace, "spans/state/where/name=sleeping", "@syscall,@file")
        self.assertEqual(sleeps, [("fsync", "/db")])

    def test_events_of_many_chunks(self):
        kernel = Kernel()
        for number in range(40):
            kernel.open(f"/{number % 4}", 3)
            for _ in range(1000):
                kernel.call("read", 3)
            kernel.end_packet()
        trace = self.write(**kernel.take_files())
        counts = self.table(trace, "events/where/@file=%2F*/count-by/@file.tsv")
        self.assertEqual(
            sorted(tuple(row.values())[:2] for row in counts),
            [(f"/{number}", "20020") for number in range(4)],
        )

    def test_a_missing_half_of_a_call(self):
        kernel = Kernel()
        kernel.call("chdir", "/d")
        for fd in (3, 4, 5):
            kernel.open("a", fd)
        kernel.event("syscall_entry_dup2", 3, 4)
        kernel.event("syscall_entry_chdir", "/e")
        kernel.event("syscall_exit_dup2", 5)
        kernel.open("b", 6)
        kernel.expect({3: "/d/a", 4: None, 5: None, 6: "./b"})
        self.verify(kernel)

    def test_a_loss(self):
        kernel = Kernel()
        kernel.call("chdir", "/d")
        kernel.open("a", 3)
        kernel.expect({3: "/d/a"})
        kernel.event("syscall_entry_openat", CWD, "/lost", 0)
        kernel.end_packet()
        kernel.event("syscall_exit_openat", 4)
        kernel.end_packet(discarded=2)
        kernel.open("b", 5)
        kernel.expect({3: None, 4: None, 5: "./b"})
        self.verify(kernel)

    def test_a_loss_on_another_cpu_spares_a_lone_thread_that_keeps_running(self):
        for sibling in ("none", "alive", "gone", "possible"):
            kernel = Kernel()
            kernel.run(0, 1)
            if sibling != "possible":
                kernel.event("lttng_statedump_process_state", 1, 1, 0xA0)
            if sibling in ("alive", "gone"):
                kernel.fork(2, pid=1)
            kernel.open("/a", 3)
            kernel.cpu, kernel.tid = 1, 9
            for discarded in (0, 5, 0):
                kernel.call("lseek", 0)
                kernel.end_packet(1, discarded)
            if sibling == "gone":
                kernel.event("sched_process_exit", 2)
            kernel.cpu = 0
            kernel.expect({3: "/a" if sibling == "none" else None}, tid=1)
            kernel.run(1, 0)
            self.verify(kernel)

    def test_a_close_by_an_unknown_thread(self):
        kernel = Kernel(has_tids=False)
        kernel.run(0, 1)
        kernel.fork(2, pid=1)
        kernel.open("/a", 3)
        kernel.open("/b", 4)
        for call, file in [("lseek", "/a"), ("close", None)]:
            kernel.cpu = 1
            kernel.call(call, 3)
            kernel.cpu = 0
            kernel.expect({3: file, 4: "/b"})
        kernel.cpu = 1
        for call in [("close", 4), *[("close", 9)] * 1024]:
            kernel.call(*call)
        kernel.cpu = 0
        kernel.expect({4: None})
        self.verify(kernel)

    def test_threads_that_may_be_of_one_process(self):
        kernel = Kernel()
        kernel.call("chdir", "/d")
        for fd in (3, 4):
            kernel.open("a", fd)
        kernel.fork(5)
        kernel.tid = 2
        kernel.call("close", 3)
        kernel.call("chdir", "/e")
        kernel.tid = 1
        kernel.open("b", 6)
        kernel.expect({3: None, 4: "/d/a", 6: "./b"})
        kernel.expect({3: "/d/a"}, tid=5)
        self.verify(kernel)

    def test_a_process_whose_first_thread_is_never_seen(self):
        kernel = Kernel()
        for tid in (11, 12):
            kernel.event("lttng_statedump_process_state", tid, 10, 0)
        kernel.tid = 11
        kernel.open("/a", 3)
        kernel.expect({3: "/a"}, tid=12)
        self.verify(kernel)

    def test_calls_that_were_left_out(self):
        for calls, own, inherited in [
            ([], None, None),
            ([("close", 9)], "/a", None),
            ([("close", 9), ("dup", 9)], "/a", "/a"),
            ([("execve",)], "/a", "/a"),
        ]:
            kernel = Kernel()
            kernel.open("/a", 3)
            kernel.fork(2)
            kernel.event("sched_process_exec", "/bin/x", 2)
            for call in calls:
                kernel.call(*call, ret=-9)
            kernel.expect({3: own})
            kernel.expect({3: inherited}, tid=2)
            trace = self.verify(kernel)
            hints = self.ctffs("cat", trace, "spans/io/count-by/@file.tsv").stderr
            self.assertEqual(b"every close" in hints, own is None)

    def test_a_descriptor_that_is_opened_twice_shows_that_closes_were_left_out(self):
        kernel = Kernel({name: CLASSES[name] for name in CLASSES if "close" not in name})
        kernel.open("/a", 3)
        kernel.expect({3: "/a"})
        kernel.open("/b", 3)
        kernel.expect({3: None})
        self.verify(kernel)

    def test_a_state_dump_with_no_close_shows_that_closes_were_left_out(self):
        for closes, file in [(False, None), (True, "/a")]:
            kernel = Kernel(CLASSES | {f"syscall_entry_call{n}": "n" for n in range(300)})
            kernel.event("lttng_statedump_process_state", 1, 1, 77)
            kernel.event("lttng_statedump_file_descriptor", 77, 3, 0, "/a")
            kernel.expect({3: file})
            if closes:
                kernel.call("close", 3)
            self.verify(kernel)

    def test_a_recorded_program(self):
        """The figures are those that the program wrote down itself."""
        rows = self.table(EXAMPLES / "files.tar.xz", "spans/io/stats/@bytes/by/@file,name.tsv")
        found = {(row["@file"], row["name"]): int(row["sum"]) for row in rows}
        for file, read, written in [
            ("/data/shop/early.log", 0, 679),
            ("/data/shop/early-cloexec.log", 0, 91),
            ("./input.dat", 70767, 0),
            ("/data/shop/table.db", 5812, 42627),
            ("./sub/copy.dat", 0, 22767),
            ("/data/shop/other.txt", 0, 1710),
            ("./sub/heir.txt", 0, 333),
            ("./sub/after-exec.txt", 0, 560),
            ("/data/shop/by-thread.txt", 0, 799),
            ("/data/shop/sub/late.txt", 0, 253),
            ("pipe:237-8", 1044, 1044),
            ("tcp:127.0.0.1:7913", 131, 7880),
            ("tcp:127.0.0.1:37872", 7880, 131),
        ]:
            moved = [found.get((file, name), 0) for name in ("read", "write")]
            self.assertEqual(moved, [read, written], file)

    def test_no_file_contradicts_a_simulation(self):
        known = Counter()
        for seed in range(60):
            has_dump, has_losses = seed % 2, seed % 3
            system = Simulation(seed, has_dump, has_losses)
            trace = self.write(**system.take_files())
            found = columns(self, trace, "spans/io", "@time,@file")
            self.assertGreater(len(found), 50)
            for when, file in found:
                if file or (has_dump and not has_losses):
                    self.assertEqual(file, system.truth[when], (seed, when))
                known[has_dump, bool(has_losses)] += bool(file)
        self.assertGreater(min(known.values()), 100)

    @needs_fuse
    def test_follow(self):
        kernel = Kernel()
        kernel.open("/a", 3)
        kernel.expect({3: "/a"})
        kernel.event("syscall_entry_openat", CWD, "/b", 0)
        trace = self.write(**kernel.take_files())

        def wait_for_files(point, selection):
            wanted = ["@file", *(file or "" for file in kernel.expected)]
            deadline = time.monotonic() + 30
            while True:
                found = (point / selection / "columns/@file.tsv").read_text().splitlines()
                if len(found) >= len(wanted) or time.monotonic() > deadline:
                    return self.assertEqual(found, wanted, selection)
                time.sleep(0.02)

        with self.mounted(trace, "follow") as point:
            for step in range(3):
                if step == 1:
                    kernel.event("syscall_exit_openat", 4)
                    kernel.fork(2)
                    kernel.expect({3: "/a", 4: "/b"}, tid=2)
                if step == 2:
                    kernel.expect({4: None})
                    kernel.end_packet(discarded=1)
                with (trace / "cpu0").open("ab") as stream:
                    stream.write(kernel.take_files()["cpu0"])
                wait_for_files(point, "spans/io")
                wait_for_files(point, "spans/syscall/where/name=read")
                wait_for_files(point, "events/where/name=syscall_entry_read")

    def test_forks_share_a_large_table(self):
        kernel = Kernel()
        for fd in range(20000):
            kernel.event("lttng_statedump_file_descriptor", 0xA0, fd, fd % 2 * CLOEXEC, "/a")
        kernel.event("lttng_statedump_process_state", 1, 1, 0xA0)
        for child in range(2, 5000):
            kernel.tid = 1
            kernel.fork(child)
            kernel.tid = child
            kernel.call("close", 2 * child)
            kernel.call("execve")
        kernel.expect({0: "/a", 1: None, 9996: "/a", 9998: None})
        self.verify(kernel)

    def test_too_many_names_stop_only_the_questions_about_files(self):
        kernel = Kernel()
        kernel.run(0, 1)
        for number in range(17000):
            kernel.open(f"/{number:04000}", 3)
        kernel.call("read", 3)
        trace = self.write(**kernel.take_files())
        counts = "spans/syscall/count-by/name.tsv"
        self.assertEqual(self.cat(trace, counts), "name\tcount\nopenat\t17000\nread\t1\n")
        for selection in ("events", "spans/io", "spans/syscall", "spans/state"):
            both = self.ctffs("cat", trace, f"{selection}/count-by/@file.tsv", counts, status=1)
            self.assertIn(b"more files than the limit", both.stderr)
            self.assertIn(b"openat\t17000", both.stdout)

    def test_too_many_descriptors(self):
        kernel = Kernel()
        kernel.open("/a", 0)
        for number in range(1, 33000):
            kernel.call("dup", 0, ret=number << 10)
            if number == 31000:
                kernel.expect({0: "/a", number << 10: "/a"})
        kernel.open("/b", 1)
        kernel.expect({0: None, 1: "/b"})
        self.verify(kernel)


main()
