"""Writes the kernel's trace of one CPU, from a script of what its threads do."""

from pathlib import Path

from recording import Recording

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MS = 10**6
CALLS = {
    **dict.fromkeys(["read", "write", "fsync", "epoll_wait"], "fd"),
    "openat": "dfd filename:s flags",
}
CLASSES = {
    **{f"syscall_entry_{name}": fields for name, fields in CALLS.items()},
    **{f"syscall_exit_{name}": "ret" for name in CALLS},
    "sched_switch": "prev_comm:s prev_tid prev_state next_comm:s next_tid",
    "sched_waking": "comm:s tid",
    "irq_softirq_entry": "vec",
    "irq_softirq_exit": "vec",
    "lttng_statedump_process_state": "tid pid name:s file_table_address",
}
VECTORS = {"timer": 1, "network": 3, "disk": 4}


class Machine(Recording):
    """`names` and `processes` go by tid. Only spend() takes time. `work` names a pair of events."""

    def __init__(self, names, processes=None, env='hostname = "box";', work="app:request"):
        super().__init__({**CLASSES, f"{work}_begin": "n", f"{work}_end": "n"}, env=env)
        self.names, self.work, self.now, self.tid = {0: "swapper/0", **names}, work, 0, 0
        for tid, name in names.items():
            pid = (processes or {}).get(tid, tid)
            self.add(0, "lttng_statedump_process_state", tid, pid, name, pid)

    def spend(self, milliseconds):
        self.now += round(milliseconds * MS)

    def run(self, tid, preempts=False):
        before, self.tid = (self.names[self.tid], self.tid, int(not preempts)), tid
        self.add(self.now, "sched_switch", *before, self.names[tid], tid)

    def wake(self, tid):
        self.add(self.now, "sched_waking", self.names[tid], tid)

    def interrupt(self, tid, cause):
        self.add(self.now, "irq_softirq_entry", VECTORS[cause])
        self.wake(tid)
        self.add(self.now, "irq_softirq_exit", VECTORS[cause])

    def sleep(self, call, *arguments, then=0):
        self.add(self.now, f"syscall_entry_{call}", *arguments)
        self.run(then)

    def leave(self, call, ret=0):
        self.add(self.now, f"syscall_exit_{call}", ret)

    def call(self, name, *arguments, ret=0):
        self.add(self.now, f"syscall_entry_{name}", *arguments)
        self.leave(name, ret)

    def request(self, client, server, disk_time=0):
        """The client is running. The server runs for 1 ms, and may then wait for the disk."""
        self.add(self.now, f"{self.work}_begin", 0)
        self.wake(server)
        self.sleep("read", 9, then=server)
        self.spend(1)
        if disk_time:
            self.sleep("fsync", 9)
            self.spend(disk_time)
            self.interrupt(server, "disk")
            self.run(server)
            self.leave("fsync")
        self.wake(client)
        self.run(client)
        self.leave("read")
        self.spend(0.5)
        self.add(self.now, f"{self.work}_end", 0)
        self.spend(0.5)
