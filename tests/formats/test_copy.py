#!/usr/bin/env python3
"""`ctffs cp` copies any path of the tree, overwrites nothing and leaves no half result."""

import os
import signal
import subprocess

from harness import CTFFS, SECONDS, TraceTest, main
from plain import COUNTER, bare, ticks


class Copy(TraceTest):
    def setUp(self):
        super().setUp()
        self.trace = self.write(COUNTER, stream=ticks(300))
        self.folder = self.scratch / "copies"
        self.folder.mkdir()

    def failure(self, path, destination):
        return self.ctffs("cp", self.trace, path, destination, status=1).stderr.decode()

    def test_a_file_is_what_cat_prints(self):
        for path in ("events/all.csv", "summary.txt", "packets/1/raw"):
            self.ctffs("cp", self.trace, path, "copy", cwd=self.folder)
            self.assertEqual(
                (self.folder / "copy").read_bytes(), self.ctffs("cat", self.trace, path).stdout
            )
            self.assertEqual(os.listdir(self.folder), ["copy"])
            (self.folder / "copy").unlink()

    def test_the_whole_tree_is_copied_with_its_links(self):
        trace, tree = self.write(COUNTER, stream=ticks(2)), self.folder / "tree"
        self.ctffs("cp", trace, "/", f"{tree}/")
        self.assertEqual(sorted(os.listdir(tree)), sorted(self.ls(trace)))
        link = tree / "streams/stream/packets/1"
        self.assertTrue(link.is_symlink())
        self.assertEqual((link / "raw").read_bytes(), ticks(2)[128:])

    def test_nothing_is_overwritten(self):
        (self.folder / "file").write_text("mine")
        (self.folder / "empty").mkdir()
        (self.folder / "link").symlink_to("nowhere")
        for name in ("file", "empty", "empty/", "link"):
            for path in ("events/ctf", "events/all.txt"):
                self.assertIn("exists already", self.failure(path, f"{self.folder}/{name}"))
        self.assertEqual(sorted(os.listdir(self.folder)), ["empty", "file", "link"])
        self.assertEqual((self.folder / "file").read_text(), "mine")

    def test_the_trace_is_not_written_to(self):
        (self.folder / "link").symlink_to(self.trace)
        self.assertIn("lies in the trace", self.failure("events/ctf", self.folder / "link/cut"))
        self.assertEqual(sorted(os.listdir(self.trace)), ["metadata", "stream"])

    def test_a_wrong_path_leaves_nothing(self):
        for path, cause in {"nothing": "No such file", "events/where/n=(/ctf": "n=("}.items():
            self.assertIn(cause, self.failure(path, self.folder / "copy"))
        self.assertIn("No such file", self.failure("events/ctf", self.folder / "no/copy"))
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_failed_write_leaves_nothing(self):
        command = [CTFFS, "cp", self.trace, "events/ctf", self.folder / "copy"]
        limited = 'trap "" XFSZ; ulimit -f 16; exec "$@"'
        result = self.execute("sh", "-c", limited, "sh", *command, status=1)
        self.assertIn(b"File too large", result.stderr)
        self.assertEqual(os.listdir(self.folder), [])

    def test_an_interrupted_copy_leaves_nothing(self):
        large = self.write(bare("u64 a;"), stream=b"")
        os.truncate(large / "stream", 2**30)
        command = [CTFFS, "cp", large, "events/ctf", self.folder / "copy"]
        with subprocess.Popen(command, env=self.environment) as copier:
            while not os.listdir(self.folder):
                with self.assertRaises(subprocess.TimeoutExpired):
                    copier.wait(0.005)
            copier.terminate()
            self.assertEqual(copier.wait(SECONDS), -signal.SIGTERM)
        self.assertEqual(os.listdir(self.folder), [])


main()
