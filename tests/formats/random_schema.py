"""Random field classes. Each spells itself in three languages, and writes a value of itself."""

import json
import struct

TSDL, CTF2, PROPOSAL = "tsdl", "ctf2", "proposal"
ORDERS = {"le": "little-endian", "be": "big-endian"}


class Bits:
    def __init__(self, order):
        self.order, self.data, self.position = order, bytearray(), 0

    def align(self, bits):
        self.put(0, -self.position % bits)

    def put(self, value, count, order=None):
        is_big = (order or self.order) == "be"
        for i in range(count):
            if self.position % 8 == 0:
                self.data.append(0)
            bit = value >> (count - 1 - i if is_big else i) & 1
            self.data[-1] |= bit << (7 - self.position % 8 if is_big else self.position % 8)
            self.position += 1

    def put_bytes(self, data):
        self.align(8)
        self.data += bytes(data)
        self.position += 8 * len(data)


class Field:
    align = 1
    suffix = ""  # of a TSDL declarator

    def declare(self, name):
        return f"{self.tsdl()} {name}{self.suffix};"


class Integer(Field):
    def __init__(self, bits, align, order, signed=False, base=10, labels=None, most=None):
        self.bits, self.align, self.order, self.signed = bits, align, order, signed
        self.base, self.labels, self.most = base, labels, most

    def tsdl(self):
        plain = (
            f"integer {{ size = {self.bits}; align = {self.align}; signed = {int(self.signed)}; "
            f"byte_order = {self.order}; base = {self.base}; }}"
        )
        if not self.labels:
            return plain
        labels = ", ".join(f"{k} = {a} ... {b}" for k, (a, b) in self.labels.items())
        return f"enum : {plain} {{ {labels} }}"

    def ctf2(self):
        mappings = (
            {"mappings": {k: [list(v)] for k, v in self.labels.items()}} if self.labels else {}
        )
        return {
            "type": f"fixed-length-{'' if self.signed else 'un'}signed-integer",
            "length": self.bits,
            "alignment": self.align,
            "byte-order": ORDERS[self.order],
            "preferred-display-base": self.base,
            **mappings,
        }

    def proposal(self):
        members = (
            {"members": {k: [{"lower": a, "upper": b}] for k, (a, b) in self.labels.items()}}
            if self.labels
            else {}
        )
        return {
            "field-type": "enum" if self.labels else "int",
            "size": self.bits,
            "alignment": self.align,
            "byte-order": self.order,
            "signed": self.signed,
            **members,
        }

    def write(self, out, rng, _siblings):
        raw = rng.choice(
            [0, 2**self.bits - 1, 2 ** (self.bits - 1), rng.getrandbits(rng.randint(1, self.bits))]
        )
        if self.most is not None:
            raw = rng.randint(0, self.most)
        out.align(self.align)
        out.put(raw, self.bits, self.order)
        value = raw - (raw >> (self.bits - 1) << self.bits) if self.signed else raw
        if not self.labels:
            return value
        return {
            "value": value,
            "labels": sorted(k for k, (a, b) in self.labels.items() if a <= value <= b),
        }


class Varint(Field):
    align = 8

    def __init__(self, signed):
        self.signed = signed

    def ctf2(self):
        return {"type": f"variable-length-{'' if self.signed else 'un'}signed-integer"}

    def proposal(self):
        return {"field-type": "varint", "signed": self.signed}

    def write(self, out, rng, _siblings):
        bits = rng.randint(1, 64)
        rest = value = rng.getrandbits(bits) - (2 ** (bits - 1) if self.signed else 0)
        while not (-64 <= rest < 64 if self.signed else rest < 128):
            out.put_bytes([rest & 127 | 128])
            rest >>= 7
        out.put_bytes([rest & 127])
        return value


class Boolean(Field):
    def __init__(self, bits, order):
        self.bits, self.order = bits, order

    def ctf2(self):
        return {
            "type": "fixed-length-boolean",
            "length": self.bits,
            "byte-order": ORDERS[self.order],
        }

    def proposal(self):
        return {"field-type": "bool", "size": self.bits, "byte-order": self.order}

    def write(self, out, rng, _siblings):
        raw = rng.choice([0, 1 << rng.randrange(self.bits)])
        out.put(raw, self.bits, self.order)
        return bool(raw)


class Float(Field):
    def __init__(self, bits, align, order):
        self.bits, self.align, self.order = bits, align, order

    def tsdl(self):
        digits = (
            "exp_dig = 8; mant_dig = 24;" if self.bits == 32 else "exp_dig = 11; mant_dig = 53;"
        )
        return f"floating_point {{ {digits} align = {self.align}; byte_order = {self.order}; }}"

    def ctf2(self):
        return {
            "type": "fixed-length-floating-point-number",
            "length": self.bits,
            "alignment": self.align,
            "byte-order": ORDERS[self.order],
        }

    def proposal(self):
        return {
            "field-type": "float",
            "size": self.bits,
            "alignment": self.align,
            "byte-order": self.order,
        }

    def write(self, out, rng, _siblings):
        # A single's shortest digits are its exact value only if it has few.
        value = (
            rng.randint(-9999, 9999) / 8
            if self.bits == 32
            else rng.uniform(-1, 1) * 10.0 ** rng.randint(-30, 30)
        )
        out.align(self.align)
        out.put(
            int.from_bytes(struct.pack(">f" if self.bits == 32 else ">d", value), "big"),
            self.bits,
            self.order,
        )
        return value


def random_text(rng):
    return "".join(
        rng.choices("abc xyz/\"'\\?\n\t\x01\x7fé€", k=rng.choice([1, 3, 15, 16, 17, 40]))
    )


class String(Field):
    align = 8

    def tsdl(self):
        return "string"

    def ctf2(self):
        return {"type": "null-terminated-string"}

    def proposal(self):
        return {"field-type": "string"}

    def write(self, out, rng, _siblings):
        text = random_text(rng)
        out.put_bytes(text.encode() + b"\0")
        return text


class Text(Field):
    align = 8

    def __init__(self, length):
        self.length, self.suffix = length, f"[{length}]"

    def tsdl(self):
        return "integer { size = 8; align = 8; encoding = UTF8; }"

    def ctf2(self):
        return {"type": "static-length-string", "length": self.length}

    def proposal(self):
        return {"field-type": "textarray", "length": self.length, "alignment": 8}

    def write(self, out, rng, _siblings):
        text = random_text(rng).encode()[: self.length].decode(errors="ignore") or "x"
        out.put_bytes((text.encode() + b"\0junk" * self.length)[: self.length])
        return text


class Array(Field):
    """`length` is a number, or the name of an earlier sibling."""

    def __init__(self, element, length):
        self.element, self.length = element, length
        self.align, self.suffix = element.align, f"[{length}]{element.suffix}"

    def tsdl(self):
        return self.element.tsdl()

    def ctf2(self):
        if isinstance(self.length, int):
            return {
                "type": "static-length-array",
                "length": self.length,
                "element-field-class": self.element.ctf2(),
            }
        return {
            "type": "dynamic-length-array",
            "length-field-location": {"path": [self.length]},
            "element-field-class": self.element.ctf2(),
        }

    def proposal(self):
        kind, length = (
            ("array", self.length) if isinstance(self.length, int) else ("sequence", [self.length])
        )
        return {
            "field-type": kind,
            "length": length,
            "alignment": self.align,
            "element-field-type": self.element.proposal(),
        }

    def write(self, out, rng, siblings):
        out.align(self.align)
        return [
            self.element.write(out, rng, siblings)
            for _ in range(siblings.get(self.length, self.length))
        ]


class Struct(Field):
    def __init__(self, members):
        self.members = members
        self.align = max(member.align for member in members.values())

    def tsdl(self):
        return (
            f"struct {{ {' '.join(field.declare(name) for name, field in self.members.items())} }}"
        )

    def ctf2(self):
        return {
            "type": "structure",
            "member-classes": [
                {"name": n, "field-class": f.ctf2()} for n, f in self.members.items()
            ],
        }

    def proposal(self):
        return {
            "field-type": "struct",
            "alignment": self.align,
            "fields": [{"name": n, "field-type": f.proposal()} for n, f in self.members.items()],
        }

    def write(self, out, rng, _siblings):
        out.align(self.align)
        values = {}
        for name, field in self.members.items():
            values[name] = field.write(out, rng, values)
        return values


class Variant(Field):
    """The tag's values count the options."""

    def __init__(self, tag, options):
        self.tag, self.options = tag, options

    def tsdl(self):
        options = " ".join(field.declare(name) for name, field in self.options.items())
        return f"variant <{self.tag}> {{ {options} }}"

    def ctf2(self):
        options = [
            {"name": name, "selector-field-ranges": [[i, i]], "field-class": field.ctf2()}
            for i, (name, field) in enumerate(self.options.items())
        ]
        return {
            "type": "variant",
            "selector-field-location": {"path": [self.tag]},
            "options": options,
        }

    def proposal(self):
        return {
            "field-type": "variant",
            "tag": [self.tag],
            "choices": [{"name": n, "field-type": f.proposal()} for n, f in self.options.items()],
        }

    def write(self, out, rng, siblings):
        (name,) = siblings[self.tag]["labels"]
        return {name: self.options[name].write(out, rng, siblings)}


class Maker:
    def __init__(self, rng, language, order):
        self.rng, self.language, self.order = rng, language, order

    def integer(self):
        rng = self.rng
        bits = rng.choice([8, 16, 32, 64, rng.randint(1, 64)])
        align = rng.choice([1, 1, 8, 8, 16, 32, 64])
        # Two byte orders may not meet within a byte.
        order = rng.choice(list(ORDERS)) if align >= 8 and bits % 8 == 0 else self.order
        if bits >= 4 and rng.random() < 0.2:
            return Integer(
                bits, align, order, labels={"A": (0, 2), "B": (rng.choice([2, 3]), 5)}, most=7
            )
        # babeltrace2 shows any signed hex integer of 61 to 63 bits as 0x0.
        base = 10 if 60 < bits < 64 else rng.choice([10, 10, 16, 8, 2])
        return Integer(bits, align, order, rng.random() < 0.5, base)

    def field(self, depth):
        rng = self.rng
        makers = [
            self.integer,
            self.integer,
            self.integer,
            String,
            lambda: Text(rng.randint(1, 20)),
            lambda: Float(rng.choice([32, 64]), rng.choice([8, 32]), rng.choice(list(ORDERS))),
        ]
        if self.language != TSDL:
            makers += [
                lambda: Varint(rng.random() < 0.5),
                lambda: Boolean(rng.randint(1, 16), self.order),
            ]
        if depth:
            makers += [
                lambda: self.struct(depth - 1),
                lambda: Array(self.field(depth - 1), rng.randint(1, 3)),
            ]
        return rng.choice(makers)()

    def struct(self, depth):
        rng, members = self.rng, {}
        for i in range(rng.randint(1, 4)):
            kind = rng.random() if depth else 1
            if kind < 0.2:
                members[f"n{i}"] = Integer(
                    rng.choice([4, 8, 32]), rng.choice([1, 8]), self.order, most=rng.choice([3, 11])
                )
                members[f"f{i}"] = Array(self.field(depth - 1), f"n{i}")
            elif kind < 0.4:
                options = {f"o{k}": self.field(depth - 1) for k in range(rng.randint(1, 3))}
                labels = {name: (k, k) for k, name in enumerate(options)}
                members[f"t{i}"] = Integer(
                    rng.choice([3, 8]), 1, self.order, labels=labels, most=len(options) - 1
                )
                members[f"f{i}"] = Variant(f"t{i}", options)
            else:
                members[f"f{i}"] = self.field(depth)
        return Struct(members)


def json_sequence(*fragments):
    return "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments)
