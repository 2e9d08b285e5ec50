"""Traces with threads and processes, in the manner of LTTng's, for the tests of exports."""

import struct

from plain import FRAME, TYPES, declare, event, packet

# The packet context of plain.py has a sequence number, and here the CPU follows it.
KERNEL_FRAME = FRAME.replace("u64 events_discarded;", "u64 cpu_id;")
USER_FRAME = FRAME.replace(
    "event.header", "event.context := struct { s32 vpid; s32 vtid; u64 ip; };\nevent.header"
)

KERNEL_CLASSES = {
    "sched_switch": "string prev_comm; s32 prev_tid; string next_comm; s32 next_tid;",
    "sched_wakeup": "string comm; s32 tid;",
    "syscall_entry_read": "u32 fd;",
    "syscall_exit_read": "s64 ret;",
    "irq_handler_entry": "s32 irq; string name;",
    "irq_handler_exit": "s32 irq;",
    "softirq_entry": "u32 vec;",
    "softirq_exit": "u32 vec;",
    "block_rq_issue": "u32 dev; u64 sector; u32 nr_sector;",
    "block_rq_complete": "u32 dev; u64 sector; u32 nr_sector;",
}

KERNEL_KINDS = ("syscall", "irq", "softirq", "running", "wakeup", "block")

MAPPING = "u64 baddr; u64 memsz; string path;"
USER_CLASSES = {
    "lttng_ust_statedump:start": "",
    "lttng_ust_statedump:bin_info": f"{MAPPING} u8 is_pic;",
    "lttng_ust_statedump:build_id": "u64 baddr; u8 length; u8 build_id[length];",
    "lttng_ust_lib:load": MAPPING,
    "lttng_ust_lib:unload": "u64 baddr;",
    "lttng_ust_cyg_profile:func_entry": "u64 addr;",
    "lttng_ust_cyg_profile:func_exit": "u64 addr;",
    "app:load_begin": "",
    "app:load_end": "",
    "app:save_begin": "",
    "app:save_end": "",
    "app:mark": "",
    "lttng_ust_dl:dlopen": MAPPING,
}

CODES = {"u8": "B", "u32": "I", "s32": "i", "u64": "Q", "s64": "q"}


def metadata_of(frame, classes, **environment):
    settings = "".join(f'{name} = "{value}"; ' for name, value in environment.items())
    events = "".join(declare(n, *item) for n, item in enumerate(classes.items(), 1))
    return f"{TYPES}{frame}env {{ {settings}}};\n{events}"


def encode(classes, time, name, values, context=b""):
    """Encodes an event. A value that is bytes is written as it is."""
    payload = context
    for field, value in zip(classes[name].split(";"), values, strict=False):
        if isinstance(value, str):
            value = value.encode() + b"\0"
        is_ready = isinstance(value, bytes)
        payload += value if is_ready else struct.pack("<" + CODES[field.split()[0]], value)
    return event(time, payload, list(classes).index(name) + 1)


def user_event(time, name, *values, pid=1, tid=None, ip=0):
    """The name may be just the part after the colon."""
    name = next(full for full in USER_CLASSES if full.endswith(f":{name}"))
    return encode(USER_CLASSES, time, name, values, struct.pack("<iiQ", pid, tid or pid, ip))


def kernel_round(start, cpu):
    """A thread wakes, runs, and reads from two sectors at once, while an interrupt comes."""
    tid, comm, disk = 100 + cpu, f'w"{cpu}', 8 << 20
    steps = [
        ("sched_wakeup", comm, tid),
        ("sched_switch", f"swapper/{cpu}", 0, comm, tid),
        ("syscall_entry_read", 3),
        ("block_rq_issue", disk, 2 * cpu, 8),
        ("block_rq_issue", disk, 2 * cpu + 1, 8),
        ("softirq_entry", 1),
        ("irq_handler_entry", 9, "disk"),
        ("block_rq_complete", disk, 2 * cpu, 8),
        ("irq_handler_exit", 9),
        ("softirq_exit", 1),
        ("block_rq_complete", disk, 2 * cpu + 1, 8),
        ("syscall_exit_read", -11),
        ("sched_switch", comm, tid, f"swapper/{cpu}", 0),
    ]
    return [
        encode(KERNEL_CLASSES, start + 1001 * n + 7 * cpu, name, values)
        for n, (name, *values) in enumerate(steps)
    ]


def kernel_files(rounds, hostname="alpha"):
    """Two CPUs each repeat kernel_round(), with a packet for each round."""
    files = {"metadata": metadata_of(KERNEL_FRAME, KERNEL_CLASSES, hostname=hostname)}
    for cpu in range(2):
        packets = (packet(kernel_round(20_000 * n, cpu), n, cpu) for n in range(rounds))
        files[f"cpu_{cpu}"] = b"".join(packets)
    return files


def kernel_trace(test, rounds=20):
    return test.write(**kernel_files(rounds))
