"""The peer of two answers: a script on babeltrace2's Python bindings, as a user would write it.

usage: bt2_answers.py syscalls|threads TRACE
It prints `NAME COUNT SUM` for each system call, or `TID COUNT` for each thread.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import bt2


def events_with_threads(trace: str) -> Iterator[tuple[Any, Any]]:
    running: dict[int, int] = {}
    for message in bt2.TraceCollectionMessageIterator(trace):
        if type(message) is not bt2._EventMessageConst:
            continue
        event = message.event
        cpu = int(event.packet.context_field["cpu_id"])
        tid = running.get(cpu)
        if event.name == "sched_switch":
            tid = int(event.payload_field["prev_tid"])
            running[cpu] = int(event.payload_field["next_tid"])
        context = event.common_context_field
        if context is not None and "tid" in context:
            tid = int(context["tid"])
        # The idle thread is another one on each processor.
        yield message, None if tid is None else (tid, tid == 0 and cpu)


def syscalls(trace: str) -> None:
    entered: dict[Any, tuple[str, int]] = {}
    counts: Counter[str] = Counter()
    sums: Counter[str] = Counter()
    for message, thread in events_with_threads(trace):
        name = message.event.name
        if thread is None or not name.startswith("syscall_"):
            continue
        _, edge, call = name.split("_", 2)
        time = message.default_clock_snapshot.ns_from_origin
        if edge == "entry":
            entered[thread] = (call, time)
        elif (entry := entered.pop(thread, None)) and entry[0] == call:
            counts[call] += 1
            sums[call] += time - entry[1]
    for call, count in counts.items():
        print(call, count, sums[call], sep="\t")


def threads(trace: str) -> None:
    counts = Counter(thread[0] for _, thread in events_with_threads(trace) if thread)
    for tid, count in counts.items():
        print(tid, count, sep="\t")


{"syscalls": syscalls, "threads": threads}[sys.argv[1]](sys.argv[2])
