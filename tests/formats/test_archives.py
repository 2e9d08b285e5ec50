#!/usr/bin/env python3
"""Tests that an archive shows what its unpacked directory shows, and that bad ones are refused."""

import gzip
import io
import os
import random
import re
import resource
import shutil
import struct
import subprocess
import tarfile
import unittest
import zipfile
import zlib
from pathlib import Path

from harness import CTFFS, TraceTest, main, needs_fuse
from plain import COUNTER, PACKET_BYTES, bare, ticks

SHOWN = ["events/all.jsonl", "packets.tsv", "metadata.txt", "problems.txt", "packets/0/raw"]
METADATA = COUNTER.encode()
TRACE = {"s_0": bytes(ticks(3)), "s_1": bytes(ticks(2)), "metadata": METADATA}
NOISE = random.Random(1).randbytes(3 << 20)


def needs(*programs):
    return unittest.skipUnless(all(map(shutil.which, programs)), f"{programs} must be installed")


def under(prefix, files=TRACE):
    return {prefix + name: data for name, data in files.items()}


def link(kind, target):
    member = tarfile.TarInfo()
    member.type, member.linkname = kind, target
    return member


def tar_bytes(members, mode="w", **more):
    """`members` maps names to bytes or links. A list of pairs may repeat a name."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode, **more) as tar:
        for name, data in members.items() if isinstance(members, dict) else members:
            member = data if isinstance(data, tarfile.TarInfo) else tarfile.TarInfo()
            member.name, member.size = name, 0 if member is data else len(data)
            tar.addfile(member, io.BytesIO(data) if member.size else None)
    return out.getvalue()


class Pipe(io.BytesIO):
    """zipfile cannot seek in this, so it writes the size of each member after its bytes."""

    def seek(self, *_):
        raise OSError


def zip_bytes(members, method=zipfile.ZIP_DEFLATED, out=None, zip64=False):
    out = out or io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(data)
    return out.getvalue()


def limit_file_size(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Archives(TraceTest):
    def save(self, data):
        """The name has no suffix, because an archive must be known by its content."""
        return self.write(attachment=data) / "attachment"

    def shown(self, trace, **more):
        return self.ctffs("cat", trace, *SHOWN, **more).stdout

    def assert_shows(self, archive, files, can_pipe=True):
        wanted = self.shown(self.write(**files))
        self.assertEqual(self.shown(self.save(archive)), wanted)
        if can_pipe:
            self.assertEqual(self.shown("-", input=archive), wanted)

    def refused(self, archive, options="", **more):
        result = self.ctffs("cat", self.save(archive), "-o", options, status=1, **more)
        self.assertEqual(result.stdout, b"")
        self.assertIn(b"attachment: ", result.stderr)
        return result.stderr.decode()

    def numbers(self, trace, **more):
        return [payload["n"] for payload in self.payloads(trace, **more)]

    def test_every_kind_of_tar_and_zip(self):
        files = {**under("a/"), **under("b/é ü/"), "a/notes.txt": b"Some notes.\n"}
        for mode in ("w", "w:gz", "w:bz2", "w:xz"):
            self.assert_shows(tar_bytes(files, mode), files)
        for tar_format in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT):
            self.assert_shows(tar_bytes(files, format=tar_format), files)
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            self.assert_shows(zip_bytes(files, method), files)
            self.assert_shows(zip_bytes(files, method, zip64=True), files)
            self.assert_shows(zip_bytes(files, method, Pipe()), files)

    @needs("tar", "zstd", "zip", "7z")
    def test_what_the_real_programs_write(self):
        files = under("run/é/")
        folder = self.write(**files)
        for command in (
            "tar --zstd -cf out run",
            "tar --format=v7 -cf out .//run",
            "zip -qr - run > out",
            "7z a -t7z out.7z run && mv out.7z out",
        ):
            self.environment["LC_ALL"] = "C.UTF-8"
            self.execute("sh", "-c", command, cwd=folder)
            self.environment["LC_ALL"] = "C"
            self.assert_shows((folder / "out").read_bytes(), files, "7z" not in command)
            last = (folder / "out").read_bytes()
            (folder / "out").unlink()
        self.assertIn(b"from a pipe", self.ctffs("cat", "-", input=last, status=1).stderr)

    def test_one_compressed_stream_may_follow_another(self):
        tar = tar_bytes(TRACE)
        self.assert_shows(gzip.compress(tar[:700]) + gzip.compress(tar[700:]) + bytes(9), TRACE)

    def test_paths_as_people_make_them(self):
        for prefix in ("./run/", "/run/", "../../run/", "x/../run//./", "run\\"):
            self.assert_shows(tar_bytes(under(prefix), "w:gz"), under("run/"))
        attributes = {"__MACOSX/run/._s_0": b"\0\5\26\7", "run/._s_0": b"\0\5\26\7"}
        self.assert_shows(zip_bytes({**under("run\\"), **attributes}), under("run/"))

    def test_a_hidden_directory_counts_only_if_no_other_has_a_trace(self):
        self.assertEqual(len(self.events(self.save(tar_bytes(under("me/.traces/"))))), 20)
        self.assert_shows(tar_bytes({**under(".backup/"), **TRACE}), TRACE)

    def test_the_last_of_two_members_with_one_name_wins(self):
        members = [("s_0", bytes(ticks(9))), ("metadata", b"old"), *TRACE.items()]
        for mode in ("w", "w:gz"):
            self.assert_shows(tar_bytes(members, mode), TRACE)

    def test_links_lead_to_members(self):
        members = {
            "store/first": TRACE["s_0"],
            "store/second": TRACE["s_1"],
            "store/tsdl": METADATA,
            "t/s_0": link(tarfile.LNKTYPE, "./store/first"),
            "t/s_1": link(tarfile.SYMTYPE, "../store/second"),
            "t/metadata": link(tarfile.SYMTYPE, "/store/tsdl"),
            "t/up": link(tarfile.SYMTYPE, ".."),
        }
        for mode in ("w", "w:gz"):
            self.assert_shows(tar_bytes(members, mode), under("t/"))

    def test_no_name_or_link_reaches_the_file_system(self):
        outside = self.write(COUNTER, s=ticks(1))
        members = {
            **TRACE,
            "absolute": link(tarfile.SYMTYPE, f"{outside}/s"),
            "hard": link(tarfile.LNKTYPE, f"{outside}/s"),
            "loop": link(tarfile.SYMTYPE, "loop"),
            "relative": link(tarfile.SYMTYPE, f"../{outside.name}/s"),
            f"../{outside.name}/planted": b"x",
        }
        archive = self.save(tar_bytes(members, "w:gz"))
        self.assertEqual(len(self.events(archive, status=1)), 20)
        self.assertEqual(self.cat(archive, "problems.txt").count("leads nowhere"), 4)
        self.assertEqual(sorted(os.listdir(outside)), ["metadata", "s"])

    @needs("tar")
    def test_sparse_files(self):
        stream = bytearray(ticks(1))
        struct.pack_into("<Q", stream, 32, 8 << 20)
        folder = self.write(COUNTER, s=stream)
        os.truncate(folder / "s", 1 << 20)
        for tar_format in ("gnu", "posix"):
            archive = self.execute("tar", "-cS", f"--format={tar_format}", "-C", folder, ".").stdout
            self.assertLess(len(archive), 1 << 19)
            self.assertEqual(self.shown(self.save(archive)), self.shown(folder))

    def test_streams_without_a_magic_number_before_their_metadata(self):
        files = {"s": NOISE[: 2 << 20], "metadata": bare("u64 n[4096];").encode()}
        archive = self.save(tar_bytes(files, "w:gz", compresslevel=1))
        self.assertEqual(self.ctffs("cat", archive, "packets/0/raw").stdout, files["s"])

    def test_separate_metadata(self):
        options = f"metadata={self.write(tsdl=COUNTER)}/tsdl"
        archive = self.save(tar_bytes({"s": TRACE["s_0"]}, "w:gz"))
        self.assertEqual(self.numbers(archive, options=options), list(range(12)))

    def test_stored_members_are_read_in_place(self):
        in_place = "spool=/nowhere,max_unpacked=1"
        for archive in (tar_bytes(TRACE), zip_bytes(TRACE, zipfile.ZIP_STORED)):
            self.assertEqual(len(self.events(self.save(archive), options=in_place)), 20)
        self.assertIn("/nowhere", self.refused(zip_bytes(TRACE), "spool=/nowhere"))

    def run_with_file_limit(self, archive, size):
        command = [CTFFS, "cat", self.save(archive), "-o", "nocache"]
        return subprocess.run(
            command, capture_output=True, preexec_fn=limit_file_size(size), timeout=60, check=False
        )

    def test_members_of_no_trace_take_no_room(self):
        files = {"core": NOISE, **under("t/"), "t/logs/big": NOISE}
        for archive in (tar_bytes(files, "w:gz", compresslevel=1), zip_bytes(files)):
            result = self.run_with_file_limit(archive, 1 << 16)
            self.assertEqual((result.returncode, result.stdout.count(b"\n")), (0, 20))

    def test_a_spool_that_cannot_grow_is_a_clear_error(self):
        result = self.run_with_file_limit(zip_bytes({**TRACE, "s_2": ticks(999)}), 1 << 16)
        self.assertEqual((result.returncode, result.stdout), (1, b""))
        self.assertRegex(result.stderr, b"cannot write to a temporary file in .*-o spool=DIR")

    def test_a_disk_that_is_too_small_is_refused_before_it_fills(self):
        header = tarfile.TarInfo("s_2")
        header.size = 1 << 55
        start = tar_bytes({"metadata": METADATA}, format=tarfile.GNU_FORMAT).rstrip(b"\0")
        tar = start + bytes(-len(start) % 512) + header.tobuf(tarfile.GNU_FORMAT) + ticks(1)
        message = self.refused(gzip.compress(tar), f"max_unpacked={1 << 56},spool={self.scratch}")
        self.assertIn(f"no space is left for temporary files in {self.scratch}", message)

    @needs_fuse
    def test_the_spool_has_no_name_and_keeps_only_traces(self):
        spool, pipe = self.write(), self.scratch / "pipe"
        os.mkfifo(pipe)
        archive = self.save(tar_bytes({"core": NOISE, "t/vmlinux": NOISE, **under("t/")}))
        with (
            subprocess.Popen(["cp", archive, pipe]),
            self.mounted(pipe, f"spool={spool}") as point,
        ):
            self.assertEqual((point / "events/all.txt").read_text(), self.cat(archive))
            self.assertEqual(os.listdir(spool), [])
            find = ["find", *Path("/proc").glob("[0-9]*/fd"), "-lname", f"{spool}/*"]
            state = os.stat(self.execute(*find, status=None).stdout.split()[0])
            self.assertEqual(state.st_nlink, 0)
            self.assertLess(state.st_blocks * 512, 1 << 16)

    @needs_fuse
    def test_a_cached_index_is_not_used_for_another_archive(self):
        archive = self.save(b"")
        for count in (3, 3, 4):
            archive.write_bytes(tar_bytes({"metadata": METADATA, "s": bytes(ticks(count))}))
            for _ in range(2):
                with self.mounted(archive) as point:
                    text = (point / "events/all.txt").read_text()
                self.assertEqual(len(text.splitlines()), 4 * count)

    def test_a_cut_gives_every_packet_before_it(self):
        files = {"metadata": METADATA, "s": bytes(ticks(900))}
        tar, compressed = tar_bytes(files), gzip.compress(tar_bytes(files))
        start = tar.index(files["s"])
        half = compressed[: len(compressed) // 2]
        stored = zip_bytes(files, zipfile.ZIP_STORED)
        for archive, kept in (
            (tar[: start + 50 * PACKET_BYTES], 50),
            (tar[: start + 50 * PACKET_BYTES + 9], 50),
            (tar[: start + 900 * PACKET_BYTES], 900),
            (half, (len(zlib.decompressobj(31).decompress(half)) - start) // PACKET_BYTES),
            (compressed[:-3], 900),
            (stored[: stored.index(files["s"]) + 70 * PACKET_BYTES], 70),
            (zip_bytes(files)[:-30], 900),
            (zip_bytes(files)[:-3000], 500),
            (zip_bytes(files, out=Pipe())[:-3000], 500),
        ):
            for trace, more in ((self.save(archive), {}), ("-", {"input": archive})):
                found = self.numbers(trace, status=1, **more)
                self.assertEqual(found, list(range(len(found))))
                self.assertGreaterEqual(len(found), 4 * kept)
                self.assertRegex(
                    self.cat(trace, "problems.txt", **more),
                    r"(attachment|-):\d+: error: the archive is cut short; whatever followed",
                )

    def test_a_cut_before_the_metadata_is_named_as_the_cause(self):
        self.assertRegex(self.refused(tar_bytes(TRACE)[:700]), "no trace.*cut short")

    def test_a_cut_before_the_first_header(self):
        for mode in ("w:gz", "w:bz2", "w:xz"):
            self.assertIn("cut short", self.refused(tar_bytes(TRACE, mode)[:20]))

    def test_a_wrong_checksum_is_reported(self):
        for archive in (
            tar_bytes(TRACE, "w:gz", compresslevel=0),
            zip_bytes(TRACE, zipfile.ZIP_STORED),
        ):
            changed = bytearray(archive)
            changed[archive.index(TRACE["s_0"]) + 65] ^= 1
            for trace, more in ((self.save(changed), {}), ("-", {"input": changed})):
                self.assertEqual(len(self.events(trace, status=1, **more)), 20)
                self.assertIn("is damaged", self.refusal(trace, **more))

    def test_a_flipped_bit_anywhere_in_a_stored_member_is_laid_to_that_member(self):
        files = {**TRACE, "metadata": METADATA + b"/* b */", "s_2": bytes(ticks(9000))}
        for more in ({}, {"zip64": True}, {"out": Pipe()}):
            archive = zip_bytes(files, zipfile.ZIP_STORED, **more)
            for name, data in files.items():
                changed = bytearray(archive)
                start = archive.index(data, archive.index(name.encode()))
                changed[start + len(data) - 4] ^= 1
                problems = self.refusal(self.save(changed))
                self.assertEqual(re.findall(r"(.*):\d+: error: .*CRC", problems), [name])

    @needs("7z")
    def test_a_method_that_libarchive_lacks_is_not_called_damage(self):
        for out, method, cause in (
            ("out.zip", "-mm=Deflate64", "compressed with Deflate64"),
            ("out.7z", "-m0=Deflate64", "libarchive cannot unpack"),
        ):
            folder = self.write(**TRACE)
            self.execute("7z", "a", method, out, *TRACE, cwd=folder)
            message = self.refused((folder / out).read_bytes())
            self.assertIn(cause, message)
            self.assertNotIn("damaged", message)

    def test_a_corrupt_member_of_a_zip_spares_the_others(self):
        archive = bytearray(zip_bytes(TRACE))
        archive[archive.index(b"s_0") + 3] = 0xFF
        self.assertEqual(self.numbers(self.save(archive), status=1), list(range(8)))
        problems = self.cat(self.save(archive), "problems.txt")
        self.assertRegex(problems, r"\As_0:0: error: .*incomplete: the archive is damaged.*\n\Z")

    def test_random_damage_ends_without_a_crash(self):
        rng = random.Random(1)
        for archive in (tar_bytes(TRACE)[:4096], tar_bytes(TRACE, "w:xz"), zip_bytes(TRACE)):
            for _ in range(15):
                changed = bytearray(archive)
                changed[rng.randrange(len(archive))] ^= 1 << rng.randrange(8)
                result = self.ctffs("cat", self.save(changed), status=None)
                self.assertIn(result.returncode, (0, 1), result.stderr)

    def test_what_is_no_archive_of_a_trace(self):
        self.assertIn("no trace", self.refused(zip_bytes({"notes.txt": b"none"})))
        self.assertIn("no trace", self.refused(zip_bytes({})))
        self.assertIn("gzip, but is no tar", self.refused(gzip.compress(METADATA)))
        self.assertIn(b"it is empty", self.ctffs("cat", "-", input=b"", status=1).stderr)
        self.assertIn(b"no tar", self.ctffs("cat", "-", input=METADATA, status=1).stderr)

    @needs("zip", "7z")
    def test_an_encrypted_archive_is_refused(self):
        for command in ("zip -qP pw out.zip *", "7z a -ppw out.7z *", "7z a -ppw -mhe out.7z *"):
            folder = self.write(**TRACE)
            self.execute("sh", "-c", command, cwd=folder)
            self.assertIn("encrypted", self.refused(next(folder.glob("out.*")).read_bytes()))

    def test_the_limit_on_members(self):
        empty = tarfile.TarInfo("x").tobuf()
        many = gzip.compress(empty * 1000) * 251
        self.assertIn("limit of 250000 members", self.refused(many, most_mib=128))
        self.assertIn("-o max_members=N", self.refused(tar_bytes(TRACE), "max_members=2"))
        self.assertEqual(len(self.events(self.save(tar_bytes(TRACE)), options="max_members=4")), 20)

    def test_the_limit_on_a_path(self):
        self.assertIn("4095 bytes", self.refused(tar_bytes({"a/" * 2048: b""}), most_mib=128))
        self.assertEqual(len(self.events(self.save(tar_bytes(under("a/" * 2000))))), 20)

    def test_the_limit_on_unpacked_bytes(self):
        header = tarfile.TarInfo("s")
        header.size = (32 << 30) + 1
        bomb = gzip.compress(header.tobuf()) + gzip.compress(bytes(1 << 20)) * 99
        self.assertIn(f"limit of {32 << 30}", self.refused(bomb, most_mib=128))
        files = {**TRACE, "s_2": bytes(1 << 20)}
        for archive in (tar_bytes(files, "w:gz"), zip_bytes(files)):
            self.assertIn("-o max_unpacked=SIZE", self.refused(archive, "max_unpacked=1M"))
        unsized = zip_bytes(files, out=Pipe())
        result = self.ctffs("cat", "-", "-o", "max_unpacked=1M", input=unsized, status=1)
        self.assertIn(b"-o max_unpacked=SIZE", result.stderr)

    @needs("zstd")
    def test_the_limit_on_the_memory_of_a_compression(self):
        archive = self.execute("zstd", "--long=30", input=tar_bytes(TRACE)).stdout
        self.assertIn("limit of 128 MiB", self.refused(archive, most_mib=128))


main()
