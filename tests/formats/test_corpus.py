#!/usr/bin/env python3
"""Public traces, which are kept beside the project and not in it."""

import csv
import os
import unittest
from pathlib import Path

from harness import IS_SANITIZED, TraceTest, main, needs_peer

CORPUS = Path(os.environ.get("CTFFS_CORPUS", Path(__file__).resolve().parents[3] / "shared/traces"))
# Under a sanitizer, the layouts of the large traces would take most of an hour.
MOST_EVENTS_LAID_OUT = 20000 if IS_SANITIZED else float("inf")


def rows():
    for manifest in sorted(CORPUS.glob("MANIFEST*.tsv")):
        with manifest.open() as file:
            yield from (
                (CORPUS / row["trace"], row) for row in csv.DictReader(file, delimiter="\t")
            )


@unittest.skipUnless(
    CORPUS.is_dir(), "there is no corpus of public traces; see doc/contributing.md"
)
class Corpus(TraceTest):
    def each(self, wanted):
        chosen = [(trace, row) for trace, row in rows() if wanted(row)]
        self.assertTrue(chosen)
        return chosen

    def test_verdicts(self):
        for trace, row in self.each(lambda row: row["verdict"] != "readable"):
            with self.subTest(row["trace"]):
                self.ctffs("check", trace, status=int(row["verdict"] == "invalid"))

    def test_event_counts(self):
        for trace, row in self.each(lambda row: row["events"] != "-"):
            with self.subTest(row["trace"]):
                printed = self.ctffs("cat", trace, status=0 if row["verdict"] == "valid" else None)
                self.assertEqual(printed.stdout.count(b"\n"), int(row["events"]))

    @needs_peer
    def test_text_is_that_of_babeltrace2(self):
        for trace, row in self.each(lambda row: row["counted_by"] == "babeltrace2"):
            with self.subTest(row["trace"]):
                self.assertTrue(
                    self.ctffs("cat", trace).stdout
                    == self.execute("babeltrace2", "--color=never", trace).stdout
                )

    def test_layouts_add_up(self):
        for trace, row in self.each(
            lambda row: row["verdict"] != "invalid" and row["events"] != "-"
        ):
            if int(row["events"]) <= MOST_EVENTS_LAID_OUT:
                with self.subTest(row["trace"]):
                    self.assert_layouts_add_up(trace)


main()
