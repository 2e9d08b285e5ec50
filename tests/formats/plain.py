"""A plain CTF 1.8 trace, whose parts a test can vary or break."""

import struct

MAGIC = 0xC1FC1FC1
HEAD_BYTES = 56
EPOCH_NS = 1_700_000_000 * 10**9  # 2023-11-14 22:13:20 UTC

TYPES = "/* CTF 1.8 */\n" + "".join(
    f"typealias integer {{ size = {bits}; align = 8; signed = {sign}; }} := {letter}{bits};\n"
    for letter, sign in (("u", "false"), ("s", "true"))
    for bits in (8, 16, 32, 64)
)

FRAME = """
trace { major = 1; minor = 8; byte_order = le;
    packet.header := struct { u32 magic; u32 stream_id; }; };
clock { name = c; freq = 1000000000; offset_s = 1700000000; };
typealias integer { size = 64; align = 8; map = clock.c.value; } := time;
stream {
    id = 0;
    packet.context := struct {
        time timestamp_begin; time timestamp_end; u64 content_size; u64 packet_size;
        u64 packet_seq_num; u64 events_discarded;
    };
    event.header := struct { u8 id; time timestamp; };
};
"""


def declare(number, name, fields):
    return f'event {{ name = "{name}"; id = {number}; fields := struct {{ {fields} }}; }};\n'


def metadata(**classes):
    """Each keyword is an event class and its fields. Ids count from 1."""
    return TYPES + FRAME + "".join(declare(n, *item) for n, item in enumerate(classes.items(), 1))


def bare(fields, before="", order="le"):
    """Metadata with no headers and no clock: a stream is payloads, end to end."""
    return (
        f"{TYPES}trace {{ major = 1; minor = 8; byte_order = {order}; }};\n{before}\n"
        f"event {{ name = e; fields := struct {{ {fields} }}; }};\n"
    )


def event(time, payload=b"", number=1):
    return struct.pack("<BQ", number, time) + payload


def packet(events, sequence=0, discarded=0, size=None, span=None):
    times = [struct.unpack_from("<Q", one, 1)[0] for one in events]
    content = HEAD_BYTES + sum(map(len, events))
    size = size or content
    head = struct.pack(
        "<II6Q",
        MAGIC,
        0,
        *(span or (min(times), max(times))),
        8 * content,
        8 * size,
        sequence,
        discarded,
    )
    return (head + b"".join(events)).ljust(size, b"\0")


COUNTER = metadata(tick="u32 n;")
PACKET_BYTES = 128
TICK_BYTES = 13


def tick(n):
    return event(1000 * (n + 1), struct.pack("<I", n))


def ticks(packets):
    """A stream of COUNTER: four events in each packet of 128 bytes, `n` counting from 0."""
    return bytearray().join(
        packet([tick(4 * p + i) for i in range(4)], p, size=PACKET_BYTES) for p in range(packets)
    )
