#!/usr/bin/env python3
"""Random schemas and values, written by the test's own encoder, read back equal."""

import os

from harness import TraceTest, main, needs_fuse, needs_peer
from random_schema import CTF2, PROPOSAL, TSDL
from random_trace import random_trace

SEEDS = range(int(os.environ.get("CTFFS_SEEDS_TRIED", "60")))


class Property(TraceTest):
    def traces(self, language, seeds=SEEDS):
        for seed in seeds:
            metadata, stream, events = random_trace(language, seed)
            yield seed, self.write(metadata, stream=stream), events

    def read_back(self, language):
        for seed, trace, events in self.traces(language):
            with self.subTest(seed=seed):
                self.assertEqual(
                    [(e["name"], e["time_ns"], e["payload"]) for e in self.events(trace)], events
                )
                self.assert_layouts_add_up(trace)

    def test_tsdl_reads_back(self):
        self.read_back(TSDL)

    def test_ctf2_reads_back(self):
        self.read_back(CTF2)

    def test_ctf2_proposal_reads_back(self):
        self.read_back(PROPOSAL)

    @needs_peer
    def test_text_is_that_of_babeltrace2(self):
        for seed, trace, _ in self.traces(TSDL):
            with self.subTest(seed=seed):
                self.assertEqual(
                    self.cat(trace),
                    self.execute("babeltrace2", "--color=never", trace).stdout.decode(),
                )

    @needs_fuse
    def test_sizes_in_a_mount_are_exact(self):
        styles = ["", "clock=cycles", "clock=seconds", "clock=date,no_delta"]
        for language in (TSDL, CTF2):
            for seed, trace, _ in self.traces(language, SEEDS[: len(SEEDS) // 5]):
                with self.subTest(language=language, seed=seed):
                    self.assert_mount_agrees(trace, styles[seed % len(styles)])


main()
