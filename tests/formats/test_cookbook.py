#!/usr/bin/env python3
"""The manual's examples print what it shows, and the cookbook's answers are what the traced
programs really did. With UPDATE_MANUAL=1, the outputs and the pictures are written anew first."""

import contextlib
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import robot
from harness import CTFFS, TraceTest, main, needs_fuse

SOURCE = Path(__file__).resolve().parents[2]
PAGES = [SOURCE / "README", *sorted(SOURCE.glob("doc/*.md"))]
UPDATES = os.environ.get("UPDATE_MANUAL")
BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.M | re.S)
EXAMPLE = re.compile(r"^\$ ((?:.*[\\|]\n)*.*\n)((?:(?!\$ ).*\n)*)", re.M)
CHAIN = "examples/chain.tar.xz"
REQUESTS = "spans/paired/where/name=demo:request"
PICTURES = {
    "timeline.svg": (CHAIN, f"{REQUESTS}/where/id=10/why/timeline.svg"),
    "flame.svg": (
        "examples/functions/words.tar.gz",
        "spans/function/flame.svg",
        "symbols=examples/functions/words.nm",
    ),
}


def answers():
    """Returns the words of each line of each of the cookbook's answers, by its question."""
    sections = re.findall(
        r"^#+ (.*)\n((?:(?!#).*\n)*)", (SOURCE / "doc/cookbook.md").read_text(), re.M
    )
    return {
        question: [line.split() for line in EXAMPLE.search(block)[2].splitlines()]
        for question, text in sections
        for block in BLOCK.findall(text)
    }


def ms(text):
    return float(text.removesuffix("ms"))


class Manual(TraceTest):
    def setUp(self):
        super().setUp()
        self.environment.update(PATH=f"{CTFFS.parent}:/usr/bin:/bin", LC_ALL="C")
        self.enterContext(contextlib.chdir(self.scratch))
        for folder in ("examples", "tests"):
            Path(folder).symlink_to(SOURCE / folder)

    def run_example(self, example):
        command = example[1]
        if command == f"ctffs {CHAIN} mnt\n":
            return f"$ {command}"
        result = self.execute(
            "bash", "-c", f"exec 2>&1; {command}", status=None, stdin=subprocess.DEVNULL
        )
        return f"$ {command}" + result.stdout.decode().replace("\r\n", "\n")

    def compare(self, path, text):
        if UPDATES:
            path.write_text(text)
        self.assertEqual(path.read_text(), text)

    @needs_fuse
    def test_every_example_prints_what_is_shown(self):
        for program in ("jq", "sqlite3"):
            if not shutil.which(program):
                self.skipTest(f"{program} is not installed")
        if self.execute("python3", "-c", "import pandas", status=None).returncode:
            self.skipTest("pandas is not installed")
        Path("mnt").symlink_to(self.enterContext(self.mounted(CHAIN)))
        for page in PAGES:
            with self.subTest(page.name):
                text = page.read_text()
                self.compare(page, BLOCK.sub(lambda it: EXAMPLE.sub(self.run_example, it[0]), text))

    def test_the_pictures_are_what_ctffs_draws(self):
        for name, question in PICTURES.items():
            self.compare(SOURCE / "doc" / name, self.cat(*question))

    def test_every_derived_field_is_described(self):
        manual = "".join(page.read_text() for page in PAGES)
        tables = [(CHAIN, path) for path in ("events", "spans/io", f"{REQUESTS}/why")]
        for trace, path in [*tables, ("examples/heap/leaky.tar.gz", "spans/heap")]:
            refusal = self.ctffs("cat", trace, f"{path}/columns/@none.tsv", status=1).stderr
            fields = re.findall(r"@\w+", refusal.decode().partition("they have")[2])
            self.assertIn("@tid", fields)
            self.assertEqual([field for field in fields if f"`{field}`" not in manual], [])

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\]\(([\w./]*)(?:#([\w-]+))?\)", page.read_text()):
                with self.subTest(f"{page.name}: {name}#{anchor}"):
                    text = (page.parent / name if name else page).read_text().lower()
                    titles = [
                        re.sub(r"[^\w -]", "", it) for it in re.findall(r"(?m)^#+ (.*)", text)
                    ]
                    self.assertIn(
                        anchor.replace("-", " "), ["", *(it.replace("-", " ") for it in titles)]
                    )

    def test_the_answers_are_true(self):
        """The figures are those that the traced programs wrote down, or that their code states."""
        said = answers()
        why = " ".join(word for line in said["Why was it slow?"] for word in line)
        self.assertRegex(
            why, r"ms 0ns \d+% client .* server.* futex for flusher.* fsync of /data/j"
        )

        for line, (number, time) in zip(
            said["Which were the slowest?"], [(10, 106.06), (6, 48.25)], strict=True
        ):
            self.assertEqual(line[7], str(number))
            self.assertAlmostEqual(ms(line[1]), time, delta=0.1)
        self.assertEqual(said["In jq"], [["10"]])
        self.assertEqual(said["In pandas"], [["19"]])
        self.assertEqual(said["In SQLite"], [["131072"]])

        # The server was kept from its CPU for 30 ms once, and met a held lock six times.
        wait = said["Who waited for a CPU, and behind whom?"][1]
        self.assertEqual((*wait[:3], int(ms(wait[3]))), ("server", "hog", "1", 30))
        sleeps = said["What did a thread sleep in, and who woke it?"]
        for row in (
            "futex thread flusher 5",
            "futex thread indexer 1",
            "clock_nanosleep timer - 1",
        ):
            self.assertIn(row.split(), sleeps)

        self.assertEqual(said["Which functions take the time?"][1][:2], ["look_up_words", "40"])
        self.assertEqual(
            [row[1:4:2] for row in said["Which files were read and written most?"][2:]],
            [["read", "70767"], ["write", "42627"]],
        )
        self.assertEqual(
            [row[:3] for row in said["What leaked?"][1:4]],
            [
                ["load_cache", "1", "1000000"],
                ["open_session", "10", "240000"],
                ["write_report", "1", "4096"],
            ],
        )
        sums = Counter()
        for name, duration in robot.robot_files()[1]:
            sums[name] += duration
        self.assertEqual(
            [(row[0], row[2]) for row in said["Which ROS 2 node is slow?"][1:]],
            [(name, f"{total // 1000 / 1000:.3f}ms") for name, total in sums.most_common(2)],
        )


if __name__ == "__main__":
    main()
