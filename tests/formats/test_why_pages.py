#!/usr/bin/env python3
"""why.txt, and the timelines and flame graphs of spans and of their critical paths."""

import re
from xml.etree import ElementTree

from harness import TraceTest, main
from machine import EXAMPLES, MS, Machine
from recording import Recording, columns

SVG = "{http://www.w3.org/2000/svg}"
LEFT, WIDTH = 190, 980


def requests(*disk_times):
    """A request takes 1.5 ms and its time on the disk."""
    machine = Machine({1: "client", 2: "server"})
    machine.run(1)
    for disk_time in disk_times:
        machine.request(1, 2, disk_time)
    machine.run(0)
    return machine


def take_turns(names, turns):
    machine = Machine(names)
    for tid in [*names] * turns:
        machine.run(tid, preempts=True)
        machine.spend(1)
    machine.run(0)
    return machine


class Why(TraceTest):
    def why(self, recording, selection="spans/paired"):
        return self.cat(self.write(**recording.take_files()), f"{selection}/why.txt")

    def test_the_slow_are_set_against_the_typical(self):
        self.assertEqual(
            self.why(requests(*[0] * 7, 20, 40, 0)),
            """\
10 spans. A typical one takes 1.50ms, and a slow one 31.5ms. The slow ones lose their time here:

   slow  typical  of all
 30.0ms      0ns     80%  client waits in read for server, which waits in fsync for the disk
 1.00ms   1.00ms     13%  client waits in read for server, which runs
  500us    500us      7%  client runs

While a thread waits for another, the time counts for what that other one does.
Slow is the mean of the slowest tenth, and typical that of the faster half.
This trace lacks events of timers or interrupts, so a waker may be a bystander that one of them
interrupted. Record them too: lttng enable-event -k 'irq_*,timer_hrtimer_*,block_rq_*'.

The slowest takes 41.5ms. Its picture:
  spans/paired/where/@time=1700000000036000000/why/timeline.svg
Every chain of waits is in why.tsv, and drawn in why/flame.svg.
""",
        )

    def test_spans_that_are_alike_get_sums(self):
        self.assertIn(
            "4 spans, of 14.0ms in all. The time goes here:\n\n   time  of all\n"
            " 8.00ms     57%  client waits in read for server, which waits in fsync for the disk\n"
            " 4.00ms     29%  client waits in read for server, which runs\n"
            " 2.00ms     14%  client runs\n\n",
            self.why(requests(2, 2, 2, 2)),
        )

    def test_a_real_trace(self):
        trace = EXAMPLES / "chain.tar.xz"
        text = self.cat(trace, "spans/paired/where/name=demo:request/why.txt")
        slow, between = " ".join(text.split()).split("Those between")
        self.assertRegex(
            slow, "of all 40.3ms 0ns 31% client [^%]* fsync of /data/journal.log [^%]* disk"
        )
        self.assertIn("waits for a CPU, mostly taken by hog", slow)
        self.assertIn(
            "7% client waits in read for server, which waits in futex for indexer", between
        )
        self.assertIn("19 pieces", self.cat(trace, re.search(r"\S*timeline.svg", text)[0]))
        self.assertNotIn("unknown", self.cat(trace, "spans/block/why.txt"))

    def test_an_interrupted_thread_is_on_no_path(self):
        trace = EXAMPLES / "chain.tar.xz"
        for kind, cause in [("block", "disk"), ("irq", "irq"), ("softirq", "irq")]:
            names = self.table(trace, f"spans/{kind}/names.tsv")
            chains = self.table(trace, f"spans/{kind}/why.tsv")
            self.assertEqual(
                {row["chain"]: row["sum"] for row in chains},
                {f"{row['name']};[{cause}]": row["sum"] for row in names},
            )
            self.assertEqual(
                set(columns(self, trace, f"spans/{kind}/why", "@tid,@cause")), {(None, cause)}
            )
            self.assertNotIn("swapper", self.cat(trace, f"spans/{kind}/why/timeline.svg"))

    def test_a_damaged_last_time_leaves_the_states_before_it(self):
        machine = take_turns({1: "a", 2: "b"}, 1)
        machine.add(2**63, "sched_waking", "a", 1)
        trace = self.write(**machine.take_files())
        self.assertEqual(
            columns(self, trace, "spans/state/where/@tid=1", "name,@duration"),
            [("running", MS), ("runnable", MS)],
        )

    def test_a_lossy_span_is_not_the_slowest(self):
        machine = Machine({1: "reader"})
        machine.run(1)
        for milliseconds in (1, 90, 2):
            machine.add(machine.now, "syscall_entry_read", 3)
            if milliseconds == 90:
                machine.spend(1)
                machine.wake(1)
                machine.end_packet()
                machine.spend(1)
                machine.wake(1)
                machine.end_packet(discarded=2)
                machine.spend(1)
                machine.wake(1)
            machine.spend(milliseconds)
            machine.leave("read")
            machine.spend(1)
        machine.run(0)
        trace = self.write(**machine.take_files())
        self.assertRegex(
            self.cat(trace, "spans/syscall/why.txt"), "(?s)^2 spans.*takes 2.00ms. Its"
        )
        self.assertIn("1 span, of 93.0ms", self.cat(trace, "spans/syscall/where/@lossy=1/why.txt"))
        pieces = columns(self, trace, "spans/syscall/why", "@duration")
        self.assertEqual(sum(duration for (duration,) in pieces), 96 * MS)

    def test_a_wait_for_a_cpu_names_who_had_it(self):
        text = self.why(take_turns({1: "a", 2: "hog"}, 3), "threads/where/comm=a")
        self.assertIn(" 3.00ms     50%  a waits for a CPU, mostly taken by hog\n", text)

    def test_an_idle_cpu_is_not_unknown(self):
        text = self.why(requests(7), "spans/running")
        self.assertRegex(text, r" 7.00ms .* 78%  the CPU has no thread to run\n")
        self.assertNotIn("unknown", text)

    def test_many_chains_are_merged_until_they_fit(self):
        machine = Machine({1: "client", **{tid: f"server{tid}" for tid in range(2, 102)}})
        machine.run(1)
        for server in range(2, 102):
            machine.request(1, server, 2.5)
        text = self.why(machine)
        self.assertIn("  250ms     62%  some thread waits for the disk\n", text)
        self.assertIn("  150ms     38%  some thread runs\n", text)

    def test_the_advice_fits_the_reason_why_time_is_unknown(self):
        program = Recording(
            {"app:x_begin": "n", "app:x_end": "n"}, "vpid vtid", 'hostname = "other";'
        )
        program.add(0, "app:x_begin", 7, 7, 0)
        program.add(MS, "app:x_end", 7, 7, 0)
        alone = program.take_files("ust/")
        lossy = requests(5)
        lossy.end_packet()
        lossy.spend(50)
        lossy.run(1)
        lossy.end_packet(discarded=9)
        outlasting = requests(5)
        outlasting.spend(50)
        outlasting.call("read", 0)
        for files, selection, reason, command in (
            (alone, "spans/paired", "Only a trace of the kernel", "enable-event -k"),
            (
                alone | requests(5).take_files(),
                "spans/paired/where/name=app:x",
                "each host",
                "enable-event -k",
            ),
            (lossy.take_files(), "threads", "lost or overwritten", "enable-channel -k"),
            (outlasting.take_files(), "threads", "outlasts", None),
        ):
            text = self.cat(self.write(**files), f"{selection}/why.txt")
            self.assertIn(reason, text)
            self.assertEqual(
                re.findall(r"(?m)^  lttng (\S+ -k)", text)[:1], [command] if command else []
            )


class Pictures(TraceTest):
    def draw(self, recording, path):
        self.text = self.cat(self.write(**recording.take_files()), path)
        self.svg = ElementTree.fromstring(self.text)
        self.lanes = {
            int(text.get("y")) - 13: text.text
            for text in self.svg.findall(f"{SVG}text[@class='e']")
        }

    def milliseconds(self, x, extent):
        return round((float(x) - LEFT) * extent / WIDTH, 1)

    def bars(self, extent):
        """Returns the lane, the start and the words of each bar."""
        return sorted(
            (
                self.lanes[int(bar.get("y"))],
                self.milliseconds(bar.get("x"), extent),
                bar[0].text.partition(": ")[0],
            )
            for bar in self.svg.findall(f"{SVG}rect[{SVG}title]")
        )

    def arrows(self, extent):
        def lane(y):
            return self.lanes[max(top for top in self.lanes if top <= int(y))]

        return [
            (self.milliseconds(x, extent), lane(start), lane(end))
            for x, start, end in re.findall(r'class="w"[^>]* d="M([\d.]+) (\d+)V(\d+)l', self.text)
        ]

    def test_a_path_crosses_from_thread_to_thread(self):
        self.draw(requests(8.5), "spans/paired/why/timeline.svg")
        self.assertIn(">spans/paired/why/timeline.svg on box<", self.text)
        self.assertEqual(
            self.bars(10),
            [
                ("client 1", 0, "waits in read for server 9.50ms"),
                ("client 1", 9.5, "runs 500us"),
                ("server 2", 0, "runs 1.00ms"),
                ("server 2", 1, "sleeps in fsync (disk) 8.50ms"),
            ],
        )
        self.assertEqual(self.arrows(10), [(9.5, "server 2", "client 1")])

    def test_a_window_cuts_the_states(self):
        self.draw(requests(8.5), "spans/state/by-time/+8ms..+10ms/timeline.svg")
        self.assertEqual(
            self.bars(2),
            [
                ("client 1", 0, "sleeps in read 1.50ms"),
                ("client 1", 1.5, "runs 500us"),
                ("server 2", 0, "sleeps in fsync (disk) 1.50ms"),
                ("server 2", 1.5, "sleeps 500us"),
            ],
        )
        self.assertEqual(self.arrows(2), [(1.5, "server 2", "client 1")])

    def test_runs_have_the_lane_of_their_cpu(self):
        self.draw(take_turns({1: "a", 2: "b"}, 1), "spans/running/timeline.svg")
        self.assertEqual(self.bars(2), [("CPU 0", 0, "a 1.00ms"), ("CPU 0", 1, "b 1.00ms")])

    def test_short_spans_are_drawn_as_their_share(self):
        names = {1: "a", 2: "b", 3: "c", 4: "d"}
        self.draw(take_turns(names, 4900), "spans/running/where/name=a/timeline.svg")
        bottom, top = re.search(
            r'<path fill="[^"]*" d="M190 (\d+)H190V(\d+)H1170V\1"', self.text
        ).groups()
        self.assertEqual(int(bottom) - int(top), 5, "a quarter of 17, rounded up")
        self.assertLess(len(self.text), 5000)

    def test_many_threads_share_a_lane_for_each_name(self):
        names = {tid: "odd" if tid % 2 else "even" for tid in range(1, 100)}
        self.draw(take_turns(names, 1), "spans/state/timeline.svg")
        self.assertEqual(sorted(self.lanes.values()), ["even (49 threads)", "odd (50 threads)"])

    def test_many_names_are_cut_to_the_busiest(self):
        self.draw(
            take_turns({tid: f"t{tid}" for tid in range(1, 100)}, 1), "spans/state/timeline.svg"
        )
        self.assertEqual((len(self.lanes), self.lanes[min(self.lanes)]), (40, "t1 1"))
        self.assertIn("the busiest 40 lanes of 99", self.text)

    def test_the_flame_graph_stacks_the_chains(self):
        self.draw(requests(8.5), "spans/paired/why/flame.svg")
        frames = {
            frame[0].text.partition(": ")[0]: (int(frame.get("y")), float(frame.get("width")))
            for frame in self.svg.iter(f"{SVG}rect")
            if len(frame)
        }
        self.assertEqual(
            [frames[name] for name in ("all", "client:read", "server:fsync", "[disk]")],
            [(104, 1180), (86, 1121), (68, 1003), (50, 1003)],
        )


main()
