"""Simulates a small Linux system, records it as LTTng would, and remembers what really happened.

The CPUs take turns at random, one event at a time, and no two events share a time.
"""

import random
from dataclasses import dataclass, field

from recording import Recording

CALLS = ("read", "futex", "nanosleep", "fsync", "clone", "execve", "exit")
CLASSES = {
    "sched_switch": "prev_comm:s prev_tid prev_state next_comm:s next_tid",
    "sched_waking": "comm:s tid",
    "sched_wakeup": "comm:s tid",
    "sched_wakeup_new": "comm:s tid",
    "sched_process_fork": "parent_tid parent_pid child_comm:s child_tid child_pid",
    "sched_process_exec": "filename:s tid old_tid",
    "sched_process_exit": "comm:s tid",
    "irq_handler_entry": "irq name:s",
    "irq_handler_exit": "irq",
    "irq_softirq_raise": "vec",
    "irq_softirq_entry": "vec",
    "irq_softirq_exit": "vec",
    "timer_hrtimer_expire_entry": "",
    "timer_hrtimer_expire_exit": "",
    "block_rq_complete": "dev sector nr_sector",
    "app:job_begin": "id",
    "app:job_end": "id",
    **{f"syscall_entry_{call}": "" for call in CALLS},
    **{f"syscall_exit_{call}": "ret" for call in CALLS},
}
FOREVER = 1 << 62
NET_RX = 3
PREEMPTED, ASLEEP, DEAD = (0, 256), (1, 2), (16, 32)


@dataclass
class State:
    name: str
    begin: int
    end: int = FOREVER
    cause: str | None = None
    waker: "Thread | None" = None
    syscall: str | None = None
    cpu: int | None = None


@dataclass(eq=False, repr=False)
class Thread:
    tid: int
    pid: int
    comm: str
    parent: "Thread | None" = None
    states: list = field(default_factory=list)
    call: str | None = None
    call_begin: int | None = None
    is_being_woken: bool = False

    @property
    def state(self):
        return self.states[-1].name if self.states[-1].end == FOREVER else "dead"

    def states_in(self, begin, end):
        return [state for state in self.states if state.begin < end and begin < state.end]


@dataclass
class Event:
    time: int
    cpu: int
    thread: Thread | None
    tid: int
    name: str
    values: tuple


class Simulation:
    """`wakeups` names the classes of a wake-up that are recorded."""

    def __init__(self, seed, steps=1500, wakeups=("sched_waking", "sched_wakeup")):
        self.random = random.Random(seed)
        self.wakeups = wakeups
        self.now = 1000
        self.events, self.threads, self.calls, self.jobs = [], [], [], []
        self.holders = {}  # for each tid, the threads that have had it, and since when
        self.current = [None] * self.random.randint(1, 4)
        for _ in range(self.random.randint(2, 7)):
            self.enter(self.create(None, f"old{len(self.threads)}"), "runnable", cause="new")
        self.programs = [self.run_cpu(cpu) for cpu in range(len(self.current))]
        if self.chance(0.5):
            self.run(200)
            self.finish_actions()
            self.events.clear()
        self.run(steps)

    def run(self, steps):
        for _ in range(steps):
            next(self.random.choice(self.programs))

    def finish_actions(self):
        """A trace that began inside an interrupt could not tell it from the thread below."""
        for program in self.programs:
            while not next(program):
                pass

    def chance(self, share):
        return self.random.random() < share

    def living(self, *states):
        return [t for t in self.threads if (t.state in states if states else t.state != "dead")]

    def holder(self, tid, time):
        return [thread for since, thread in self.holders[tid] if since <= time][-1]

    def take_tid(self, thread, tid):
        thread.tid = tid
        self.holders.setdefault(tid, []).append((self.now, thread))

    def create(self, parent, comm, pid=None):
        """There are few tids, so that they are soon used again."""
        used = {number for thread in self.living() for number in (thread.tid, thread.pid)}
        tid = self.random.choice([tid for tid in range(100, 124) if tid not in used])
        self.threads.append(Thread(tid, pid or tid, comm, parent))
        self.take_tid(self.threads[-1], tid)
        return self.threads[-1]

    def enter(self, thread, name, **details):
        if thread.states:
            thread.states[-1].end = self.now
        if name:
            thread.states.append(State(name, self.now, syscall=thread.call, **details))

    def tick(self):
        self.now += self.random.choice((1, 10, 100, 1000)) + self.random.randrange(9)

    def emit(self, cpu, name, *values, ticks=True):
        if ticks:
            self.tick()
        thread = self.current[cpu]
        if name in self.wakeups or name not in ("sched_waking", "sched_wakeup"):
            self.events.append(
                Event(self.now, cpu, thread, thread.tid if thread else 0, name, values)
            )

    def switch(self, cpu, states):
        old, waiting = self.current[cpu], self.living("runnable")
        ready = [thread for thread in waiting if not thread.is_being_woken]
        new = self.random.choice(ready) if ready else None
        if not new and states == PREEMPTED:
            return
        ids = [(t.comm, t.tid) if t else (f"swapper/{cpu}", 0) for t in (old, new)]
        self.emit(cpu, "sched_switch", *ids[0], self.random.choice(states), *ids[1])
        if old and states == PREEMPTED:
            self.enter(old, "runnable", cause="preempted")
        elif old and states == ASLEEP and old.is_being_woken:
            self.enter(old, "runnable", cause="woken")
        elif old:
            self.enter(old, "sleeping" if states == ASLEEP else None)
        if new:
            self.enter(new, "running", cpu=cpu)
        self.current[cpu] = new

    def wake(self, cpu, cause, waker=None):
        """With both classes, the target may be a thread that has not left its CPU yet."""
        has_both = len(self.wakeups) == 2
        states = ("sleeping", "running") if has_both and self.chance(0.2) else ("sleeping",)
        targets = [
            thread
            for thread in self.living(*states)
            if not thread.is_being_woken and thread.call not in (None, "exit", "execve")
        ]
        if not targets:
            return
        target = self.random.choice(targets)
        self.emit(cpu, self.wakeups[0], target.comm, target.tid)
        if target.state == "sleeping":
            target.states[-1].cause, target.states[-1].waker = cause, waker
            self.enter(target, "runnable", cause="woken")
        if has_both:
            target.is_being_woken = True
            yield
            self.emit(cpu, "sched_wakeup", target.comm, target.tid)
            target.is_being_woken = False
        yield

    def interrupt(self, cpu, cause):
        """The cause `thread` is a packet that the CPU's thread sends through the loopback."""
        if cause == "timer":
            kind, entry, end = "timer_hrtimer_expire", (), ()
        elif cause in ("disk", "irq"):
            kind, entry, end = "irq_handler", (9, "device"), (9,)
        else:
            kind, entry, end = "irq_softirq", (NET_RX,), (NET_RX,)
        if cause == "thread":
            self.emit(cpu, "irq_softirq_raise", NET_RX)
            yield
        self.emit(cpu, f"{kind}_entry", *entry)
        yield
        if cause == "disk":
            self.emit(cpu, "block_rq_complete", 1, self.now, 8)
            yield
        for _ in range(self.random.randint(1, 2)):
            if kind == "irq_softirq" and self.chance(0.3):
                yield from self.interrupt(cpu, self.random.choice(("timer", "disk")))
            yield from self.wake(cpu, cause, self.current[cpu] if cause == "thread" else None)
        self.emit(cpu, f"{kind}_exit", *end)

    def fork(self, cpu, parent):
        self.tick()
        child = self.create(parent, parent.comm, parent.pid if self.chance(0.5) else None)
        ids = parent.tid, parent.pid, child.comm, child.tid, child.pid
        self.emit(cpu, "sched_process_fork", *ids, ticks=False)
        self.enter(child, "runnable", cause="new")
        child.call, child.is_being_woken = "clone", True
        child.states[-1].syscall = "clone"
        yield
        self.emit(cpu, "sched_wakeup_new", child.comm, child.tid)
        child.is_being_woken = False

    def execute(self, cpu, thread):
        """The last thread of a process takes over the tid of its first."""
        if any(other.pid == thread.pid and other is not thread for other in self.living()):
            return
        thread.comm = f"program{self.now}"[:15]
        self.emit(cpu, "sched_process_exec", f"/bin/{thread.comm}", thread.pid, thread.tid)
        if thread.tid != thread.pid:
            self.take_tid(thread, thread.pid)
            self.events[-1].tid = thread.tid
            self.enter(thread, "running", cpu=cpu)

    def begin_call(self, cpu, thread):
        crowd = len(self.living())
        weights = (6, 6, 3, 3, 3 * (crowd < 10), 1, 3 * (crowd > 3))
        thread.call = self.random.choices(CALLS, weights)[0]
        self.emit(cpu, f"syscall_entry_{thread.call}")
        thread.call_begin = self.now
        yield
        if thread.call == "clone":
            yield from self.fork(cpu, thread)
        elif thread.call == "execve":
            self.execute(cpu, thread)
        elif thread.call == "exit":
            self.emit(cpu, "sched_process_exit", thread.comm, thread.tid)

    def end_call(self, cpu, thread):
        if thread.call == "exit":
            self.switch(cpu, DEAD)
            return
        self.emit(cpu, f"syscall_exit_{thread.call}", 0)
        self.calls.append((thread, thread.call, thread.call_begin, self.now))
        thread.call = None

    def mark_job(self, cpu, thread):
        """The jobs of a thread overlap at random."""
        unfinished = [job for job in self.jobs if job[0] is thread and job[2] is None]
        if unfinished and self.chance(0.6):
            job = self.random.choice(unfinished)
            self.emit(cpu, "app:job_end", job[1])
            job[2] = self.now
        else:
            self.tick()
            self.emit(cpu, "app:job_begin", self.now, ticks=False)
            self.jobs.append([thread, self.now, None])

    def run_cpu(self, cpu):
        """Yields after each event, with True if that ends an action."""
        while True:
            thread, draw = self.current[cpu], self.random.random()
            if draw < 0.1:
                causes = ("timer", "timer", "disk", "network", "irq")
                yield from self.interrupt(cpu, self.random.choice(causes))
            elif thread and thread.is_being_woken:
                self.switch(cpu, ASLEEP)
            elif not thread or draw < 0.2:
                self.switch(cpu, PREEMPTED)
            elif not thread.call and draw < 0.45:
                self.mark_job(cpu, thread)
            elif not thread.call:
                yield from self.begin_call(cpu, thread)
            elif draw < 0.4:
                yield from self.wake(cpu, "thread", thread)
            elif draw < 0.45:
                yield from self.interrupt(cpu, "thread")
            elif draw < 0.7 and thread.call not in ("exit", "execve"):
                self.switch(cpu, ASLEEP)
            else:
                self.end_call(cpu, thread)
            yield True

    def record(self, losses=0, has_context=False, is_snapshot=False):
        """Returns the files of a trace, and notes in `recorded` the events that it holds.

        A loss is reported by the packet before it, by the one after it, or by a gap in the
        packets' numbers. In a snapshot, each stream has lost its start.
        """
        recording = Recording(CLASSES, "tid" if has_context else "")
        events, self.recorded = self.events, []
        for cpu in range(len(self.current)):
            own = [event for event in events if event.cpu == cpu]
            starts = self.random.sample(range(1, len(own)), min(losses, len(own) // 2))
            starts = [at for at in starts if self.chance(0.6)]
            stream = recording.streams[cpu]
            stream.begin, resume, owed = events[0].time, 0, 0
            if is_snapshot:
                resume = self.random.randrange(len(own) // 3)
                stream.begin, stream.sequence = own[resume].time, 5
            for at, event in enumerate(own):
                if at < resume:
                    continue
                if at in starts and stream.events:
                    count = self.random.choice((1, 1, 2, 5, 20, 60))
                    resume = at + count
                    is_last = resume >= len(own)
                    way = "before" if is_last else self.random.choice(("before", "after", "gap"))
                    end = events[-1].time if is_last else None
                    recording.end_packet(cpu, owed + count * (way == "before"), end)
                    owed = count * (way == "after")
                    stream.sequence += way == "gap"
                    continue
                context = (event.tid,) if has_context else ()
                recording.add(event.time, event.name, *context, *event.values, cpu=cpu)
                self.recorded.append(event)
                if self.chance(0.03) and at + 1 < len(own) and at + 1 not in starts:
                    recording.end_packet(cpu, owed)
                    owed = 0
            recording.end_packet(cpu, owed, events[-1].time)
        self.recorded.sort(key=lambda event: event.time)
        return recording.take_files()

    def path(self, thread, begin, end, depth):
        """Yields the threads and states that a critical path has at a depth, or else None."""
        born = thread.states[0].begin
        if begin < born:
            yield from (
                self.path(thread.parent, begin, min(end, born), depth - 1) if depth else [None]
            )
        for state in thread.states_in(begin, end):
            if not depth:
                yield thread, state
            elif state.waker:
                times = max(begin, state.begin), min(end, state.end)
                yield from self.path(state.waker, *times, depth - 1)
            else:
                yield None
