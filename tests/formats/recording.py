"""Writes traces in the shape that LTTng gives them, with one stream for each CPU."""

import struct
from collections import defaultdict

from plain import EPOCH_NS, MAGIC, TYPES

FRAME = """
trace {{ major = 1; minor = 8; byte_order = le; {uuid}
    packet.header := struct {{ u32 magic; u32 stream_id; u32 stream_instance_id; }}; }};
env {{ {env} }};
clock {{ name = c; freq = 1000000000; offset_s = 1700000000; }};
typealias integer {{ size = 64; align = 8; map = clock.c.value; }} := time;
stream {{
    id = 0;
    packet.context := struct {{
        time timestamp_begin; time timestamp_end; u64 content_size; u64 packet_size;
        u64 packet_seq_num; u64 events_discarded; u32 {cpu_field};
    }};
    event.header := struct {{ u16 id; time timestamp; }};
    {context}
}};
"""
HEAD = struct.Struct("<3I6QI")

KERNEL = {
    "sched_switch": "prev_comm:s prev_tid next_comm:s next_tid",
    "sched_wakeup": "comm:s tid",
    "syscall_entry_read": "fd",
    "syscall_exit_read": "ret",
    "syscall_entry_write": "fd",
    "syscall_exit_write": "ret",
    "tick": "n",
}
FUNCTIONS = {
    "lttng_ust_cyg_profile:func_entry": "addr",
    "lttng_ust_cyg_profile:func_exit": "addr",
}
ENTRY, EXIT = FUNCTIONS


def declare_fields(fields):
    """A field is a 64-bit integer, or a string if its name ends with `:s`."""
    return " ".join(
        f"string {field[:-2]};" if field.endswith(":s") else f"s64 {field};"
        for field in fields.split()
    )


def encode(value):
    return value.encode() + b"\0" if isinstance(value, str) else struct.pack("<q", value)


class Stream:
    def __init__(self):
        self.data, self.events = bytearray(), bytearray()
        self.begin = self.end = None
        self.sequence = self.discarded = 0


class Recording:
    """`classes` leads from each name to its fields, and `context` lists the context's fields."""

    def __init__(self, classes, context="", env="", uuid=None, cpu_field="cpu_id"):
        self.ids = {name: number for number, name in enumerate(classes)}
        self.streams = defaultdict(Stream)
        self.metadata = TYPES + FRAME.format(
            uuid=f'uuid = "{uuid:08x}-0000-0000-0000-000000000000";' if uuid else "",
            env=env,
            cpu_field=cpu_field,
            context=f"event.context := struct {{ {declare_fields(context)} }};" if context else "",
        )
        for name, fields in classes.items():
            self.metadata += (
                f'event {{ name = "{name}"; id = {self.ids[name]};'
                f" fields := struct {{ {declare_fields(fields)} }}; }};\n"
            )

    def add(self, time, name, *values, cpu=0):
        """The values are those of the context and then those of the payload."""
        stream = self.streams[cpu]
        stream.begin = time if stream.begin is None else min(stream.begin, time)
        stream.end = max(stream.end or 0, time)
        stream.events += struct.pack("<HQ", self.ids[name], time) + b"".join(map(encode, values))

    def switch(self, time, previous, following, cpu=0):
        """Thread N is named tN."""
        self.add(
            time, "sched_switch", f"t{previous}", previous, f"t{following}", following, cpu=cpu
        )

    def end_packet(self, cpu=0, discarded=0, end=None):
        stream = self.streams[cpu]
        if not stream.events:
            return
        bits = 8 * (HEAD.size + len(stream.events))
        stream.discarded += discarded
        times = stream.begin, end or stream.end
        stream.data += HEAD.pack(
            MAGIC, 0, cpu, *times, bits, bits, stream.sequence, stream.discarded, cpu
        )
        stream.data += stream.events
        stream.events, stream.begin, stream.sequence = bytearray(), None, stream.sequence + 1

    def take_files(self, directory=""):
        """Returns the files of what has been recorded since the last call."""
        files = {f"{directory}metadata": self.metadata}
        for cpu, stream in self.streams.items():
            self.end_packet(cpu)
            files[f"{directory}cpu{cpu}"], stream.data = stream.data, bytearray()
        return files


def cell(text):
    """Turns a cell of a table into None, a number or a string. A time loses the clock's offset."""
    if not text.lstrip("-").isdigit():
        return text or None
    return int(text) - EPOCH_NS if int(text) >= EPOCH_NS else int(text)


def columns(test, trace, selection, fields, **more):
    """Returns a tuple for each record of a selection."""
    lines = test.cat(trace, f"{selection}/columns/{fields}.tsv", **more).splitlines()[1:]
    return [tuple(map(cell, line.split("\t"))) for line in lines]


def names_total(test, trace, kind, column, **more):
    """Adds up one column of names.tsv."""
    head, *lines = test.cat(trace, f"spans/{kind}/names.tsv", **more).splitlines()
    at = head.split("\t").index(column)
    return sum(int(line.split("\t")[at]) for line in lines)
