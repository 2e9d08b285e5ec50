"""Packets that are compressed, encrypted and checksummed."""

import bz2
import gzip
import hashlib
import lzma
import struct
import subprocess
import zlib
from functools import partial

from plain import MAGIC, TYPES

# gzip would store the present time, and for one time in 256 a wrong key gives a valid padding.
COMPRESSORS = {0: bytes, 1: bz2.compress, 2: partial(gzip.compress, mtime=0), 3: lzma.compress}
DIGESTS = {
    0: lambda _: bytes(4),
    1: lambda data: hashlib.md5(data).digest(),
    2: lambda data: hashlib.sha1(data).digest(),
    3: lambda data: zlib.crc32(data).to_bytes(4, "big"),
}
HEAD_BYTES = 19


def metadata(order="le"):
    return f"""{TYPES}
        trace {{ major = 1; minor = 8; byte_order = {order};
            packet.header := struct {{ u32 magic; }}; }};
        stream {{ packet.context := struct {{ u32 content_size; u32 packet_size; u32 checksum;
            u8 compression_scheme; u8 encryption_scheme; u8 checksum_scheme; }}; }};
        event {{ name = e; fields := struct {{ integer {{ size = 32; align = 32; }} n; }}; }};"""


def encrypt(data, key):
    iv = bytes(range(16))
    command = ["openssl", "enc", f"-aes-{8 * len(key)}-cbc", "-K", key.hex(), "-iv", iv.hex()]
    return iv + subprocess.run(command, input=data, capture_output=True, check=True).stdout


def wrap(stored, compression=0, encryption=0, checksum=0, e="<"):
    digest = int.from_bytes(DIGESTS.get(checksum, DIGESTS[0])(stored)[:4], "big")
    size = HEAD_BYTES + len(stored)
    return (
        struct.pack(
            f"{e}4I3B", MAGIC, 8 * size, 8 * (size + 3), digest, compression, encryption, checksum
        )
        + stored
        + bytes(3)
    )


def packet(numbers, compression=0, key=None, checksum=0, e="<"):
    # The events are aligned as if they lay after the head.
    stored = COMPRESSORS[compression](b"\0" + struct.pack(f"{e}{len(numbers)}I", *numbers))
    return wrap(encrypt(stored, key) if key else stored, compression, int(bool(key)), checksum, e)
