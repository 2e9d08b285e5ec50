#!/usr/bin/env python3
"""Tests the compression, encryption and checksums of data packets and metadata packets."""

import gzip
import itertools
import shutil
import struct
import unittest
import zlib

from harness import TraceTest, main, needs_fuse
from schemes import COMPRESSORS, HEAD_BYTES, encrypt, metadata, packet, wrap

KEY = bytes(range(100, 132))
needs_openssl = unittest.skipUnless(shutil.which("openssl"), "openssl is not installed")


class Schemes(TraceTest):
    def numbers(self, trace, **more):
        return [payload["n"] for payload in self.payloads(trace, **more)]

    def key_option(self, key):
        (self.scratch / "key").write_text(key.hex() + "\n")
        return f"keyfile={self.scratch}/key"

    def statuses(self, trace, options=""):
        return [row["status"] for row in self.table(trace, "packets.tsv", options)]

    @needs_openssl
    def test_every_combination(self):
        ways = list(itertools.product(range(4), (None, KEY), range(4)))
        for order, e in (("le", "<"), ("be", ">")):
            stream = b"".join(packet([2 * i, 2 * i + 1], *way, e=e) for i, way in enumerate(ways))
            trace = self.write(metadata(order), s=stream)
            self.assertEqual(
                self.numbers(trace, options=self.key_option(KEY)), list(range(2 * len(ways)))
            )

    @needs_openssl
    def test_every_size_of_key(self):
        for size in (16, 24, 32):
            trace = self.write(metadata(), s=packet([5], key=KEY[:size]))
            self.assertEqual(self.numbers(trace, options=self.key_option(KEY[:size])), [5])

    def test_one_compressed_stream_may_follow_another(self):
        for scheme in (1, 2, 3):
            stored = COMPRESSORS[scheme](b"\0\1\0") + COMPRESSORS[scheme](b"\0\0\2\0\0\0")
            self.assertEqual(
                self.numbers(self.write(metadata(), s=wrap(stored + bytes(4), scheme))), [1, 2]
            )
            self.assertEqual(
                self.statuses(self.write(metadata(), s=wrap(stored + b"junk", scheme))), ["corrupt"]
            )

    def test_a_fault_costs_its_packet_only(self):
        flipped = bytearray(packet([9], checksum=2))
        flipped[HEAD_BYTES + 1] ^= 1
        faults = [
            (flipped, "bad-checksum", "checksum"),
            (wrap(b"no gzip at all", 2), "corrupt", "gzip"),
            (wrap(gzip.compress(bytes(99))[:-9], 2), "corrupt", "gzip"),
            (wrap(b"BZh9junk", 1), "corrupt", "bzip2"),
            (wrap(b"\xfd7zXZ\0junk", 3), "corrupt", "xz"),
            (wrap(b"x", 9), "unknown-scheme", "9"),
            (wrap(b"x", checksum=7), "unknown-scheme", "7"),
            (wrap(bytes(32), encryption=1), "no-key", "keyfile"),
        ]
        for bad, status, word in faults:
            trace = self.write(metadata(), s=packet([1], 2) + bad + packet([2], 3))
            self.assertEqual(self.numbers(trace, status=1), [1, 2])
            self.assertEqual(self.statuses(trace), ["ok", status, "ok"])
            self.assertIn(word, self.cat(trace, "problems.txt").partition(f"byte {HEAD_BYTES}:")[2])
            self.assertEqual(self.ctffs("cat", trace, "packets/1/raw").stdout, bad)

    @needs_openssl
    def test_a_wrong_key_is_named_and_never_shown(self):
        trace = self.write(metadata(), s=packet([1], 2, KEY) + packet([2]))
        options = self.key_option(KEY[::-1])
        self.assertEqual(self.numbers(trace, options=options, status=1), [2])
        self.assertEqual(self.statuses(trace, options), ["wrong-key", "ok"])
        self.assertIn("encryption_scheme = 1", self.cat(trace, "packets/0/header", options))
        (self.scratch / "key").write_text("secret")
        self.assertNotIn(b"secret", self.ctffs("cat", trace, "-o", options, status=1).stderr)

    @needs_openssl
    def test_key_files_as_people_save_them(self):
        trace, path, digits = (
            self.write(metadata(), s=packet([5], key=KEY)),
            self.scratch / "k",
            KEY.hex(),
        )
        for text in (
            f"{digits[:60]}\n{digits[60:]}\n",
            f"\ufeff{digits.upper()}\r\n\r\n",
            KEY.hex(" "),
            digits.ljust(4096),
        ):
            path.write_bytes(text.encode())
            self.assertEqual(self.numbers(trace, options=f"keyfile={path}"), [5])
        for data, cause in (
            (digits.encode("utf-16"), "must be UTF-8, not UTF-16"),
            (digits.encode("utf-16-le"), "must be UTF-8, not UTF-16"),
            (f"\n0x{digits}".encode(), "line 2 holds something other than hexadecimal digits"),
            (digits[1:].encode(), "found 63"),
            (digits.encode() * 2, "found 128"),
        ):
            path.write_bytes(data)
            result = self.ctffs("cat", trace, "-o", f"keyfile={path}", status=1)
            self.assertRegex(result.stderr.decode(), f"{path}: .*{cause}")
        result = self.ctffs("cat", trace, "-o", "keyfile=/dev/zero", status=1, most_mib=64)
        self.assertIn(b"limit of 4096 bytes", result.stderr)

    @needs_fuse
    def test_a_read_error_passes_when_the_file_is_restored(self):
        stream = packet([1], 2) + packet([2], 2)
        for damaged in (b"", stream[: HEAD_BYTES + 3], stream[:-9] + bytes(9)):
            trace = self.write(metadata(), s=stream)
            # The first mount caches the index, so the second has unpacked no packet yet.
            with self.mounted(trace):
                pass
            with self.mounted(trace) as point:
                (trace / "s").write_bytes(damaged)
                self.assertRaises(OSError, (point / "events/all.txt").read_text)
                (trace / "s").write_bytes(stream)
                self.assertIn("n = 2", (point / "events/all.txt").read_text())

    def test_layout_shows_the_content_and_says_so(self):
        layout = self.cat(self.write(metadata(), s=packet([513], 1)), "packets/0/layout")
        self.assertRegex(layout, r"unpacked")
        self.assertRegex(layout, r"\n20\.0 +32 +01 02 00 00 +event\[0\]\.payload\.n = 513\n")

    @needs_openssl
    def test_metadata_packets(self):
        stored = encrypt(gzip.compress(metadata().encode()), KEY)
        bits = 8 * (37 + len(stored))
        trace = self.write(
            struct.pack("<I16xIII5B", 0x75D11D57, zlib.crc32(stored), bits, bits, 2, 1, 3, 1, 8)
            + stored,
            s=packet([4]),
        )
        self.assertEqual(self.numbers(trace, options=self.key_option(KEY)), [4])
        self.assertIn("keyfile", self.refusal(trace))

    @needs_fuse
    @needs_openssl
    def test_a_mount_seeks_in_them_and_caches_nothing_secret(self):
        stream = b"".join(packet(range(30000 * i, 30000 * (i + 1)), 2, KEY) for i in range(3))
        with self.mounted(self.write(metadata(), s=stream), self.key_option(KEY)) as point:
            self.assertRegex(
                self.execute("tail", "-n1", point / "events/all.txt").stdout,
                rb"\Ae: .* n = 89999 }\n\Z",
            )
            self.assertRegex(
                (point / "events/where/n=45000/all.txt").read_text(), r"\Ae: .* n = 45000 }\n\Z"
            )
        self.assertEqual(list(self.scratch.glob("cache/**/*.*")), [])


main()
