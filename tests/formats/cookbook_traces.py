"""Writes the traces of doc/cookbook.md into a directory: python3 cookbook_traces.py DIR

They come from a small simulation, which also notes what really happened. The tests compare the
cookbook's answers with those notes.
"""

import random
import sys
from collections import Counter, namedtuple
from pathlib import Path

from recording import Recording

US, MS = 1000, 1000000
KERNEL_CLASSES = {
    "sched_switch": "prev_comm:s prev_tid next_comm:s next_tid",
    "sched_wakeup": "comm:s tid target_cpu",
    "syscall_entry_openat": "filename:s",
    "syscall_exit_openat": "ret",
    "syscall_entry_read": "fd",
    "syscall_exit_read": "ret",
    "syscall_entry_write": "fd",
    "syscall_exit_write": "ret",
    "syscall_entry_fsync": "fd",
    "syscall_exit_fsync": "ret",
}
PROGRAM_CLASSES = {
    "lttng_ust_cyg_profile:func_entry": "addr",
    "lttng_ust_cyg_profile:func_exit": "addr",
    "lttng_ust_libc:malloc": "size ptr",
    "lttng_ust_libc:free": "ptr",
    "shop:request": "id path:s",
    "shop:reply": "id status",
}
# Each function has its usual self time in microseconds, and the functions that it calls.
FUNCTIONS = {
    "worker_main": (0, ""),
    "handle_request": (20, "parse_request check_session load_products render_page send_reply"),
    "parse_request": (60, "parse_headers"),
    "parse_headers": (210, ""),
    "check_session": (30, "verify_cookie run_query"),
    "verify_cookie": (40, "hmac_sha256"),
    "hmac_sha256": (160, ""),
    "load_products": (70, "run_query run_query sort_products"),
    "sort_products": (240, ""),
    "run_query": (25, "lock_table read_rows"),
    "lock_table": (90, ""),
    "read_rows": (130, "decode_row decode_row"),
    "decode_row": (45, ""),
    "render_page": (80, "load_template expand_template"),
    "load_template": (230, ""),
    "expand_template": (140, "escape_html escape_html format_price"),
    "escape_html": (150, ""),
    "format_price": (60, ""),
    "send_reply": (110, "compress"),
    "compress": (420, ""),
}
ADDRESSES = {name: 0x401000 + 0x200 * number for number, name in enumerate(FUNCTIONS)}

Thread = namedtuple("Thread", "comm tid")
Call = namedtuple("Call", "name thread begin end argument ret")
Interval = namedtuple("Interval", "thread cpu begin end")


def save(recording, events, directory, loss=None):
    """An event is (time, cpu, name, values). `loss` is the two ends of a gap on CPU 1."""
    for time, cpu, name, values in sorted(events, key=lambda event: event[0]):
        recording.add(time, name, *values, cpu=cpu)
        if loss and cpu == 1 and time in loss:
            recording.end_packet(cpu, discarded=12 if time == loss[1] else 0)
    for field in ("addr", "ptr"):
        recording.metadata = recording.metadata.replace(
            f"s64 {field};", f"integer {{ size = 64; align = 8; base = 16; }} {field};"
        )
    directory.mkdir(parents=True)
    for name, data in recording.take_files().items():
        (directory / name).write_bytes(data.encode() if isinstance(data, str) else data)


class Kernel:
    """A web server shares CPU 0 with a backup, and a database has CPU 1. No event has a context.

    A thread is a generator. It runs until it yields how long it will sleep, and is never preempted.
    """

    def __init__(self, disk_ms):
        self.disk_ms, self.now, self.cpu, self.thread = disk_ms, 0, 0, None
        self.events, self.calls, self.runs, self.waits = [], [], [], []
        self.schedule(0, {Thread("nginx", 1201): self.nginx, Thread("backup", 1340): self.backup})
        self.schedule(1, {Thread("postgres", 1077): self.postgres})
        self.first = min(event[0] for event in self.events)
        self.last = max(event[0] for event in self.events)

    def emit(self, name, *values, time=None):
        self.events.append((time or self.now, self.cpu, name, values))

    def call(self, name, argument, ret, work, sleep=0):
        begin = self.now = self.now + US
        self.emit(f"syscall_entry_{name}", argument)
        self.now += work
        if sleep:
            yield sleep
        self.now += US
        self.emit(f"syscall_exit_{name}", ret)
        self.calls.append(Call(name, self.thread, begin, self.now, argument, ret))

    def nginx(self, draw):
        while True:
            path = draw.choice(["/srv/index.html"] * 6 + ["/srv/logo.png"] * 3 + ["/srv/icon.ico"])
            is_missing = path == "/srv/icon.ico"
            yield from self.call("openat", path, -2 if is_missing else 9, draw.randint(4000, 9000))
            size = 0 if is_missing else draw.randint(90, 8000)
            if size:
                yield from self.call("read", 9, size, 3000 + 2 * size)
            self.now += draw.randint(100, 300) * US
            yield from self.call("write", 7, size + 80, 9000 + 3 * size)
            yield draw.randint(1 * MS, 5 * MS)

    def backup(self, draw):
        while True:
            yield from self.call("read", 3, 4096, draw.randint(20 * US, 40 * US))
            self.now += draw.randint(4 * MS, 12 * MS)
            yield draw.randint(20 * MS, 40 * MS)

    def postgres(self, draw):
        while True:
            self.now += draw.randint(500 * US, 1500 * US)
            yield from self.call("write", 5, 512, draw.randint(10 * US, 30 * US))
            disk = int(self.disk_ms * MS * draw.lognormvariate(0, 0.6))
            yield from self.call("fsync", 5, 0, 15 * US, sleep=disk)
            yield draw.randint(3 * MS, 9 * MS)

    def switch(self, following):
        self.now += US
        self.emit("sched_switch", *self.thread, *following)
        if self.runs and self.runs[-1].end is None:
            self.runs[-1] = self.runs[-1]._replace(end=self.now)
        self.runs.append(Interval(following, self.cpu, self.now, None))
        self.thread = following

    def schedule(self, cpu, programs):
        idle = Thread(f"swapper/{cpu}", 0)
        self.now, self.cpu, self.thread = 0, cpu, idle
        steps = {thread: program(random.Random(thread.tid)) for thread, program in programs.items()}
        wake_times = {thread: thread.tid * US for thread in programs}
        while self.now < 2000 * MS:
            thread = min(wake_times, key=wake_times.get)
            woken = wake_times[thread]
            if woken > self.now and self.thread != idle:
                self.switch(idle)
            self.now = max(self.now, woken + 3 * US)
            self.emit("sched_wakeup", *thread, cpu, time=woken)
            self.switch(thread)
            self.waits.append(Interval(thread, cpu, woken, self.now))
            sleep = next(steps[thread])
            wake_times[thread] = self.now + sleep
        self.switch(idle)
        self.runs.pop()

    def save(self, directory, has_loss=False):
        # The gap is between two wakeups, when the thread on CPU 1 is in no system call.
        fsyncs = [call for call in self.calls if call.name == "fsync"]
        wait = next(wait for wait in self.waits if wait.cpu == 1 and wait.begin > fsyncs[100].end)
        self.loss = (fsyncs[100].end, wait.begin) if has_loss else None
        recording = Recording(KERNEL_CLASSES, env='hostname = "demo"; domain = "kernel";')
        save(recording, self.events, directory, self.loss)


class Program:
    """A web shop with two workers, built with -finstrument-functions. One path leaks memory."""

    def __init__(self):
        self.events, self.requests, self.leaks = [], [], []
        self.self_times = Counter()
        self.draw, self.pointer = random.Random(7), 0x55D0C8A00000
        for self.cpu in range(2):
            self.now = MS + self.cpu * 70 * US
            self.emit("lttng_ust_cyg_profile:func_entry", ADDRESSES["worker_main"])
            for number in range(100):
                self.serve(2 * number + self.cpu)

    def emit(self, name, *values):
        self.events.append((self.now, self.cpu, name, (4200, 4201 + self.cpu, "shop", *values)))

    def serve(self, number):
        self.path = self.draw.choice(["/", "/", "/cart", "/search"])
        begin = self.now = self.now + self.draw.randint(MS, 3 * MS)
        self.emit("shop:request", number, self.path)
        self.run("handle_request")
        self.emit("shop:reply", number, 200)
        self.requests.append((self.path, self.now - begin))

    def run(self, function):
        usual, callees = FUNCTIONS[function]
        slowness = 6 if (function, self.path) == ("read_rows", "/search") else 1
        own = int(usual * slowness * US * self.draw.lognormvariate(0, 0.3))
        self.emit("lttng_ust_cyg_profile:func_entry", ADDRESSES[function])
        self.now += own
        self.self_times[function] += own
        if function == "load_template":
            self.allocate()
        for callee in callees.split():
            self.run(callee)
        self.emit("lttng_ust_cyg_profile:func_exit", ADDRESSES[function])

    def allocate(self):
        self.pointer += 0x2000
        size = 6144 if self.path == "/cart" else 2048
        self.emit("lttng_ust_libc:malloc", size, self.pointer)
        if self.path == "/cart":
            self.leaks.append((self.now, size, self.pointer))
        else:
            self.emit("lttng_ust_libc:free", self.pointer)

    def save(self, directory):
        context, env = "vpid vtid procname:s", 'hostname = "demo"; domain = "ust";'
        save(Recording(PROGRAM_CLASSES, context, env), self.events, directory)
        lines = (f"{address:016x} T {name}\n" for name, address in ADDRESSES.items())
        directory.with_suffix(".nm").write_text("".join(lines))


def write_all(directory):
    before, after, program = Kernel(disk_ms=2), Kernel(disk_ms=5), Program()
    before.save(directory / "monday")
    after.save(directory / "tuesday", has_loss=True)
    program.save(directory / "shop")
    return before, after, program


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
