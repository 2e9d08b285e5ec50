#!/usr/bin/env python3
"""clocks.tsv and -o sync, on hosts whose true clocks are known."""

import os
import struct

import harness
from recording import Recording, columns

MS = 10**6
START = 5000 * 10**9
OUT, IN = "inet_sock_local_out", "inet_sock_local_in"
DELAYS = f"spans/between/{OUT}..{IN},seq"


class Network:
    """A clock is the offset and the drift, in ppm, by which a host is ahead of the true time."""

    def __init__(self, **clocks):
        self.clocks, self.seq = clocks, 0
        self.events = {host: [] for host in clocks}

    def see(self, host, time, name, seq):
        offset, ppm = self.clocks[host]
        self.events[host].append((START + time + offset + time * ppm // MS, name, seq))

    def send(self, source, target, time, delay=100_000):
        self.seq += 1
        self.see(source, time, OUT, self.seq)
        self.see(target, time + delay, IN, self.seq)

    def talk(self, a, b, rounds=20, step=10 * MS, delays=(100_000, 100_000)):
        for time in range(0, rounds * step, step):
            self.send(a, b, time, delays[0])
            self.send(b, a, time + step // 2, delays[1])

    def files(self):
        files = {}
        for host, events in self.events.items():
            classes = dict.fromkeys((OUT, IN), "seq ack_seq flags")
            recording = Recording(classes, env=f'hostname = "{host}";')
            for time, name, seq in sorted(events):
                recording.add(time, name, seq, 7, 16)
            files |= recording.take_files(f"{host}/")
        return files


class Clocks(harness.TraceTest):
    def clocks(self, trace, options=""):
        return [" ".join(row.values()) for row in self.table(trace, "clocks.tsv", options)]

    def delays(self, trace, options="sync"):
        return [row[0] for row in columns(self, trace, DELAYS, "@duration", options=options)]

    def assert_not_shifted(self, network, reason):
        trace = self.write(**network.files())
        synced = self.ctffs("cat", trace, "-o", "sync")
        self.assertIn(reason, synced.stderr.decode())
        self.assertEqual(synced.stdout.decode(), self.cat(trace))
        self.assertIn(reason, self.ctffs("cat", trace, "clocks.tsv").stderr.decode())
        self.assertEqual({row["offset_ns"] for row in self.table(trace, "clocks.tsv")}, {""})

    def test_an_offset_is_found_and_applied(self):
        network = Network(a=(0, 0), b=(-3600_000 * MS, 0))
        network.talk("a", "b")
        trace = self.write(**network.files())
        for options in ("", "sync"):
            self.assertEqual(
                self.clocks(trace, options), ["a 0 0 0 40", "b 3600000000000 0 100000 40"]
            )
        self.assertEqual(self.delays(trace), [100_000] * 40)
        self.assertEqual(self.delays(trace, "sync,offset=b:7ms"), [100_000] * 40)

    def test_the_cache_keeps_shifted_and_plain_times_apart(self):
        network = Network(a=(0, 0), b=(80 * MS, 0))
        network.talk("a", "b")
        trace = self.write(**network.files())
        for options in ("", "sync", "", "sync"):
            with self.mounted(trace, options) as mount:
                text = (mount / "events/all.txt").read_text()
            self.assertEqual(text, self.cat(trace, options=f"{options},nocache"))
        self.assertNotEqual(text, self.cat(trace))

    def test_a_drift_is_taken_out_of_more_segments_than_are_kept(self):
        network = Network(a=(0, 0), b=(80 * MS, 50))
        network.talk("a", "b", rounds=10_000)
        trace = self.write(**network.files())
        row = self.table(trace, "clocks.tsv")[1]
        self.assertAlmostEqual(float(row["drift_ppm"]), -50, delta=0.01)
        self.assertAlmostEqual(int(row["offset_ns"]), -80 * MS, delta=200)
        self.ctffs("cp", trace, "events/ctf", self.scratch / "copy", "-o", "sync")
        for delays in (self.delays(trace), self.delays(self.scratch / "copy", "")):
            self.assertEqual(len(delays), 20_000)
            self.assertLess(max(abs(delay - 100_000) for delay in delays), 200)

    def test_copies_of_a_segment_move_nothing(self):
        network = Network(a=(0, 0), b=(80 * MS, 0))
        network.talk("a", "b")
        for seq, sent, received in [
            (100, [0, 200 * MS], [200 * MS + 100_000]),  # the original was dropped
            (101, [210 * MS], [1, 210 * MS + 100_000]),  # it was sent before the trace
            (102, [220 * MS], [2]),  # and the copy was dropped
            (103, [MS, MS + 5000], [MS + 100_000, MS + 105_000]),  # a bridge on each host
        ]:
            for time in sent:
                network.see("a", time, OUT, seq)
            for time in received:
                network.see("b", time, IN, seq)
        network.send("b", "b", 3 * MS)
        trace = self.write(**network.files())
        self.assertEqual(self.clocks(trace)[1], "b -80000000 0 100000 42")
        self.assertIn(b"left out: 1.", self.ctffs("cat", trace, "clocks.tsv").stderr)

    def test_all_links_of_many_hosts_hold_at_once(self):
        network = Network(a=(0, 0), b=(50 * MS, 0), c=(-70 * MS, 0), d=(9 * MS, 0))
        network.talk("a", "b", delays=(10_000, 900_000))
        network.talk("b", "c", delays=(10_000, 900_000))
        network.talk("c", "a", rounds=3, delays=(10_000, 10_000))
        network.talk("c", "d")
        trace = self.write(**network.files())
        self.assertEqual(len(self.delays(trace)), network.seq)
        for row in self.table(trace, "clocks.tsv"):
            wanted = -network.clocks[row["host"]][0]
            self.assertAlmostEqual(int(row["offset_ns"]), wanted, delta=int(row["error_ns"]))
            self.assertLessEqual(int(row["error_ns"]), 115_000)

    def test_too_little_or_a_contradiction_shifts_nothing(self):
        network = Network(a=(0, 0))
        network.send("a", "a", 0)
        self.assert_not_shifted(network, "one host")
        network = Network(a=(0, 0), b=(-80 * MS, 0))
        network.send("a", "a", 0)
        network.send("b", "b", 0)
        self.assert_not_shifted(network, "No TCP segment")
        network.send("a", "b", 0)
        self.assert_not_shifted(network, "one direction only")
        network.talk("a", "b")
        network.clocks["b"] = (500 * MS, 0)
        network.talk("a", "b")
        self.assert_not_shifted(network, "may have been set")

    def test_sync_needs_a_whole_trace(self):
        refusal = self.ctffs("cat", "-", "-o", "sync", status=1, input=b"").stderr
        self.assertIn(b"reads the whole trace twice", refusal)
        os.mkfifo(self.scratch / "pipe")
        refusal = self.ctffs("cat", self.scratch / "pipe", "-o", "sync", status=1).stderr
        self.assertIn(b"or a pipe", refusal)

    def test_the_packets_of_lttng_are_matched(self):
        version = """struct { enum : u8 { _unknown, _tcp } _transport_header_type;
            variant <_transport_header_type> { struct { } _unknown;
                struct { u32 _seq; u32 _ack_seq; u8 _flags; } _tcp; } _transport_header; }"""
        fields = f"""enum : u8 {{ _unknown, _ipv4, _ipv6 }} _network_header_type;
            variant <_network_header_type> {{
                struct {{ }} _unknown; {version} _ipv4; {version} _ipv6; }} _network_header;"""
        out, into = "net_dev_queue", "net_if_receive_skb"
        files = {}
        for host, events in {
            "a": [(0, out, 1, 1), (500, into, 2, 1), (600, out, 1, 0)],
            "b": [(9100, into, 1, 1), (9400, out, 2, 1), (9401, into, 1, 0)],
        }.items():
            recording = Recording({out: "x", into: "x"}, env=f'hostname = "{host}";')
            recording.metadata = recording.metadata.replace("s64 x;", fields)
            for time, name, ip, is_tcp in events:
                recording.add(time, name)
                tcp = struct.pack("<IIB", ip, 7, 16) if is_tcp else b""
                recording.streams[0].events += bytes([ip, is_tcp]) + tcp
            files |= recording.take_files(f"{host}/")
        self.assertEqual(self.clocks(self.write(**files)), ["a 0 0 0 2", "b -9000 0 100 2"])


if __name__ == "__main__":
    harness.main()
