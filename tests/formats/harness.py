"""Runs ctffs on traces that a test writes, and reports the tests in TAP."""

import contextlib
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

CTFFS = Path(os.environ.get("CTFFS", "ctffs")).resolve()
IS_SANITIZED = any(mark in CTFFS.read_bytes() for mark in (b"__asan_init", b"__tsan_init"))
SECONDS = 300 if IS_SANITIZED else 60
CAN_MOUNT = os.access("/dev/fuse", os.R_OK | os.W_OK) and shutil.which("fusermount3")
needs_fuse = unittest.skipUnless(CAN_MOUNT, "FUSE is not available")
needs_peer = unittest.skipUnless(shutil.which("babeltrace2"), "babeltrace2 is not installed")


def keep_as_seed(files):
    """`make fuzz` starts from the traces of these tests; see tests/fuzz/fuzz.h."""
    folder = os.environ.get("CTFFS_SEEDS")
    streams = [name for name in files if name != "metadata"]
    if folder and "metadata" in files:
        parts = [files["metadata"], *(files[name] for name in streams[:2])]
        seed = b"\n====\n".join(parts)
        if len(seed) < 16384:
            Path(folder, f"{zlib.crc32(seed):08x}").write_bytes(seed)


class TraceTest(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp(prefix="ctffs-test-"))
        self.addCleanup(shutil.rmtree, self.scratch, ignore_errors=True)
        self.environment = {**os.environ, "TZ": "UTC", "XDG_CACHE_HOME": f"{self.scratch}/cache"}

    def write(self, metadata=None, **streams):
        """Writes a trace and returns its directory. A keyword is a file's name."""
        files = streams if metadata is None else {"metadata": metadata, **streams}
        files = {
            name: data.encode() if isinstance(data, str) else bytes(data)
            for name, data in files.items()
        }
        trace = Path(tempfile.mkdtemp(dir=self.scratch))
        for name, data in files.items():
            (trace / name).parent.mkdir(parents=True, exist_ok=True)
            (trace / name).write_bytes(data)
        keep_as_seed(files)
        return trace

    def execute(self, *command, status=0, most_mib=None, **more):
        def cap_memory():
            resource.setrlimit(resource.RLIMIT_DATA, (most_mib << 20, most_mib << 20))

        result = subprocess.run(
            command,
            capture_output=True,
            timeout=SECONDS,
            env=self.environment,
            check=False,
            preexec_fn=cap_memory if most_mib and not IS_SANITIZED else None,
            **more,
        )
        if status is not None:
            self.assertEqual(
                result.returncode, status, (command, result.stdout[-500:], result.stderr[-3000:])
            )
        return result

    def ctffs(self, *arguments, **more):
        """With `status=None`, the trace may be damaged or not, but ctffs must not crash."""
        result = self.execute(CTFFS, *arguments, **more)
        if more.get("status", 0) is None:
            self.assertIn(result.returncode, (0, 1), (arguments, result.stderr[-3000:]))
        return result

    def cat(self, trace, path="events/all.txt", options="", **more):
        return self.ctffs("cat", trace, path, "-o", options, **more).stdout.decode(
            errors="surrogateescape"
        )

    def events(self, trace, path="events/all.jsonl", options="", **more):
        output = self.ctffs("cat", trace, path, "-o", options, **more).stdout
        return [json.loads(line.decode()) for line in output.splitlines()]

    def payloads(self, trace, **more):
        return [event["payload"] for event in self.events(trace, **more)]

    def ls(self, trace, path=""):
        return os.fsdecode(self.ctffs("ls", trace, path).stdout).split("\n")[:-1]

    def table(self, trace, path, options=""):
        head, *rows = (line.split("\t") for line in self.cat(trace, path, options).split("\n")[:-1])
        return [dict(zip(head, row, strict=True)) for row in rows]

    def refusal(self, trace, **more):
        """What `ctffs check` says of a trace that it must refuse."""
        return self.ctffs("check", trace, status=1, **more).stdout.decode(errors="replace")

    def assert_layouts_add_up(self, trace):
        packets = self.table(trace, "packets.tsv")
        paths = [f"packets/{packet['packet']}/layout" for packet in packets]
        if not paths:
            return
        # awk, since a real trace's layouts are large.
        program = r"""$1 == "offset" { if (NR > 1) printf "%.0f\n", n; n = 0 }
            /^[0-9]/ { n += $2 } END { printf "%.0f\n", n }"""
        script = f"\"$@\" | awk '{program}'"
        sums = self.execute(
            "bash", "-o", "pipefail", "-c", script, "bash", CTFFS, "cat", trace, *paths
        ).stdout
        self.assertEqual(
            list(map(int, sums.split())), [8 * int(packet["size"]) for packet in packets]
        )

    @contextlib.contextmanager
    def mounted(self, trace, options=""):
        """The server stays in front, so that a sanitizer's verdict is its exit status."""
        point = Path(tempfile.mkdtemp(dir=self.scratch))
        command = ["timeout", str(SECONDS), CTFFS, "-f", trace, point, "-o", options]
        with subprocess.Popen(command, env=self.environment, stderr=subprocess.PIPE) as server:
            while server.returncode is None and not point.is_mount():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    server.wait(0.005)
            try:
                yield point
            finally:
                subprocess.run(["fusermount3", "-uz", point], check=False)
                complaints = server.communicate()[1]
        self.assertEqual(server.returncode, 0, complaints.decode(errors="replace"))

    def assert_mount_agrees(self, trace, options=""):
        """Sizes are measured by other code than writes the text."""
        with self.mounted(trace, options) as point:
            paths = [
                *point.glob("events/**/*.txt"),
                *point.glob("streams/*/events.txt"),
                *point.glob("packets/0/*"),
            ]
            for path in [*paths, point / "events/all.jsonl", point / "events/all.csv"]:
                printed = self.ctffs(
                    "cat", trace, path.relative_to(point), "-o", options, status=None
                ).stdout
                self.assertEqual(
                    (path.stat().st_size, path.read_bytes()), (len(printed), printed), path
                )


def main():
    suites = unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"])
    tests = [
        test
        for suite in suites
        for test in suite
        if all(word in test.id() for word in sys.argv[1:])
    ]
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        test.run(result)
        faults = result.errors + result.failures
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        print(
            "not ok" if faults else "ok",
            number,
            test.id().rpartition(".test_")[2] + skip,
            flush=True,
        )
        for case, trace in faults[:3]:
            print(*(f"# {line}" for line in [case, *trace.splitlines()]), sep="\n")
