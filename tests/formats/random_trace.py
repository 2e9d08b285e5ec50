"""Writes a trace with a random schema and random values, in any of three metadata languages."""

import json
import random

from random_schema import CTF2, PROPOSAL, TSDL, Bits, Integer, Maker, Struct, json_sequence


def tsdl_metadata(order, context, header, payloads):
    mapped = header.tsdl().replace("} timestamp;", "map = clock.c.value; } timestamp;")
    return (
        f"/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = {order}; }};"
        f" clock {{ name = c; freq = 1000000000; }};\n"
        f"stream {{ packet.context := {context.tsdl()}; event.header := {mapped}; }};\n"
        + "".join(
            f"event {{ name = e{i}; id = {i}; fields := {p.tsdl()}; }};\n"
            for i, p in enumerate(payloads)
        )
    )


def ctf2_metadata(_order, context, header, payloads):
    def with_roles(structure, *roles):
        spelt = structure.ctf2()
        for member, role in zip(spelt["member-classes"], roles, strict=True):
            member["field-class"]["roles"] = [role]
        return spelt

    return json_sequence(
        {"type": "preamble", "version": 2},
        {"type": "clock-class", "id": "c", "frequency": 10**9},
        {
            "type": "data-stream-class",
            "default-clock-class-id": "c",
            "packet-context-field-class": with_roles(
                context, "packet-content-length", "packet-total-length"
            ),
            "event-record-header-field-class": with_roles(
                header, "event-record-class-id", "default-clock-timestamp"
            ),
        },
        *(
            {
                "type": "event-record-class",
                "id": i,
                "name": f"e{i}",
                "payload-field-class": p.ctf2(),
            }
            for i, p in enumerate(payloads)
        ),
    )


def proposal_metadata(order, context, header, payloads):
    def tag(name, scope, field, **more):
        return {"tag": name, "path": {"scope": f"data-stream-{scope}", "path": [field]}, **more}

    tags = [
        tag("packet-content-size", "packet-context", "content_size"),
        tag("packet-total-size", "packet-context", "packet_size"),
        tag("event-record-class-id", "event-record-header", "id"),
        tag(
            "update-data-stream-clock-now",
            "event-record-header",
            "timestamp",
            **{"data-stream-clock-class-name": "c"},
        ),
    ]
    return json.dumps(
        [
            "CTF 2",
            {"fragment": "trace-class", "default-byte-order": order},
            {"fragment": "data-stream-clock-class", "name": "c", "freq": 10**9},
            {
                "fragment": "data-stream-class",
                "packet-context-field-type": context.proposal(),
                "event-record-header-field-type": header.proposal(),
                "tags": tags,
            },
            *(
                {
                    "fragment": "event-record-class",
                    "id": i,
                    "payload-field-type": p.proposal(),
                    "user-attrs": {"diamon.org/ctf/ns/std": {"name": f"e{i}"}},
                }
                for i, p in enumerate(payloads)
            ),
        ]
    )


def random_trace(language, seed):
    """Returns the metadata, a stream, and the name, time and payload of each event."""
    rng = random.Random(f"{language} {seed}")
    order = rng.choice(["le", "be"])
    id_bits, time_bits = rng.choice([(5, 27), (8, 16), (16, 32), (8, 64), (3, 61)])
    context = Struct({"content_size": Integer(32, 8, order), "packet_size": Integer(32, 8, order)})
    header = Struct(
        {
            "id": Integer(id_bits, rng.choice([1, 8, 32]), order),
            "timestamp": Integer(time_bits, 1, order),
        }
    )
    payloads = [Maker(rng, language, order).struct(3) for _ in range(3)]
    stream, events, time = b"", [], 0
    for _ in range(2):
        out = Bits(order)
        out.put(0, 64)
        # In CTF 2 a packet's clock starts anew, and these packets state no time.
        time = time if language != CTF2 or time_bits > 32 else 0
        for _ in range(rng.randint(1, 6)):
            number = rng.randrange(len(payloads))
            time += rng.randrange(2 ** min(time_bits, 40))
            out.align(header.align)
            out.put(number, id_bits)
            out.put(time, time_bits)
            events.append((f"e{number}", time, payloads[number].write(out, rng, {})))
        content = out.position
        out.put_bytes(bytes(rng.choice([0, 5])))
        sizes = Bits(order)
        sizes.put(content, 32)
        sizes.put(out.position, 32)
        stream += sizes.data + out.data[8:]
    spell = {TSDL: tsdl_metadata, CTF2: ctf2_metadata, PROPOSAL: proposal_metadata}[language]
    return spell(order, context, header, payloads), stream, events
