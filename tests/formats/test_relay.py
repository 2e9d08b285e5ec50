#!/usr/bin/env python3
"""Live sessions from a relay that the test plays: other versions, and connections that break.

tests/mount/test_live.sh uses the real relay.
"""

import contextlib
import json
import socketserver
import struct
import threading
import time

import plain
from harness import SECONDS, TraceTest, main, needs_fuse

CONNECT, LIST, ATTACH, NEXT_INDEX, PACKET, METADATA, NEW_STREAMS, CREATE = range(1, 9)
METADATA_ID = 100


def in_packet(text, uuid=b"1" * 16, version=(1, 8)):
    bits = 8 * (37 + len(text))
    return struct.pack("<I16sIII3x2B", 0x75D11D57, uuid, 0, bits, bits, *version) + text.encode()


def packet(number):
    """Returns the time at which a packet ends, and its bytes. Its one event holds `number`."""
    return 10 * number, plain.packet([plain.event(10 * number, bytes([number]))], number)


class Viewer(socketserver.StreamRequestHandler):
    def handle(self):
        self.minor, self.metadata_sent, self.next = 0, 0, {}
        with contextlib.suppress(ConnectionError):
            self.serve()

    def serve(self):
        while head := self.rfile.read(16):
            size, command = struct.unpack(">QI4x", head)
            with self.server.lock:
                reply = self.answer(command, self.rfile.read(size))
                is_cut = self.server.cuts(command)
            self.wfile.write(reply[: len(reply) - 1 if is_cut else None])
            if is_cut:
                return

    def answer(self, command, request):
        relay = self.server
        if command == CONNECT:
            self.minor = min(relay.minor, struct.unpack(">QIII", request)[2])
            return struct.pack(">QIII", 1, 2, relay.minor, 1)
        if command == CREATE:
            return struct.pack(">I", 1)
        if command == LIST:
            return self.list_sessions()
        if command == ATTACH:
            return self.attach()
        if command == NEW_STREAMS:
            return struct.pack(">II", 4 if relay.has_ended else 2, 0)
        if command == METADATA:
            new, self.metadata_sent = relay.metadata[self.metadata_sent :], len(relay.metadata)
            return struct.pack(">QI", len(new), 1 if new else 2) + new
        stream, offset = struct.unpack(">QQ", request.ljust(16)[:16])
        if command == NEXT_INDEX:
            return self.next_index(stream)
        relay.packets_sent += 1
        data = relay.streams[stream][offset][1]
        return struct.pack(">III", 1, len(data), 0) + data

    def list_sessions(self):
        relay = self.server
        names = relay.sessions if self.minor >= 15 or not relay.is_ctf_2 else []
        reply = struct.pack(">I", len(names))
        for number, name in enumerate(names):
            reply += struct.pack(">QIII", number, 1000, 0, 2)
            if self.minor >= 15:
                reply += struct.pack(">III", 5, len(name), relay.is_ctf_2) + b"board" + name
            else:
                reply += struct.pack("64s255s", b"board", name)
        return reply

    def attach(self):
        relay = self.server
        if relay.refusals:
            relay.refusals -= 1
            return struct.pack(">II", 2, 0)
        self.next = dict.fromkeys(relay.streams, 0)
        return struct.pack(">II", 1, len(relay.streams) + 1) + b"".join(
            struct.pack(">QQI4096s255s", n, 1, n == METADATA_ID, relay.directory, b"s%d" % n)
            for n in [METADATA_ID, *relay.streams]
        )

    def next_index(self, stream):
        relay, at = self.server, self.next[stream]
        if at == len(relay.streams[stream]):
            return struct.pack(">7QII", 0, 0, 0, 0, 10**6, 0, 0, 3 if relay.has_ended else 5, 0)
        self.next[stream] += 1
        end, data = relay.streams[stream][at]
        bits, needs_metadata = 8 * len(data), self.metadata_sent < len(relay.metadata)
        return struct.pack(">7QII", at, bits, bits, end, end, 0, 0, 1, needs_metadata)


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    minor, is_ctf_2, has_ended, refusals, packets_sent = 13, False, True, 0, 0
    sessions = (b"demo",)
    directory = b"ust/uid/0/64-bit"
    metadata = in_packet(plain.metadata(e="u8 n;"))

    def __init__(self, **settings):
        super().__init__(("127.0.0.1", 0), Viewer)
        self.address = f"net://127.0.0.1:{self.server_address[1]}"
        self.url = f"{self.address}/host/board/demo"
        self.lock = threading.Lock()
        self.streams = {1: [packet(n) for n in (1, 2, 3)]}
        # Each is (command, count, changes). The connection breaks in that reply to the command,
        # and the relay then changes so.
        self.outages = []
        vars(self).update(settings)

    def cuts(self, command):
        if not self.outages or self.outages[0][0] != command:
            return False
        _, count, changes = self.outages.pop(0)
        if count > 1:
            self.outages.insert(0, (command, count - 1, changes))
        else:
            vars(self).update(changes)
        return count == 1


class Live(TraceTest):
    def relay(self, **settings):
        relay = Relay(**settings)
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(relay.server_close)
        self.addCleanup(relay.shutdown)
        return relay

    def receive(self, relay, status=0):
        """Returns the numbers in the events, and the lines of problems.txt."""
        result = self.ctffs("cat", relay.url, "events/all.jsonl", "problems.txt", status=status)
        lines = result.stdout.decode().replace(relay.url, "URL").splitlines()
        numbers = [json.loads(line)["payload"]["n"] for line in lines if line[0] == "{"]
        return numbers, lines[len(numbers) :]

    def after_outage(self, status=0, before=None, **changes):
        """The connection breaks once the first three packets have arrived."""
        outage = (NEXT_INDEX, 4, {"has_ended": True, **changes})
        return self.receive(self.relay(has_ended=False, outages=[outage], **before or {}), status)

    def test_each_version_lists_its_sessions(self):
        for minor in (4, 14, 15, 16):
            relay = self.relay(minor=minor, sessions=[b"x" * 254, b"demo"])
            self.assertEqual(
                self.ctffs("ls", relay.address).stdout.decode().split(),
                [relay.url, f"{relay.address}/host/board/{'x' * 254}"],
            )
            self.assertEqual(self.receive(relay), ([1, 2, 3], []))

    def test_a_session_of_ctf_2(self):
        number = {"type": "fixed-length-unsigned-integer", "length": 8, "byte-order": "big-endian"}
        payload = {"type": "structure", "member-classes": [{"name": "n", "field-class": number}]}
        fragments = [
            {"type": "preamble", "version": 2},
            {"type": "data-stream-class"},
            {"type": "event-record-class", "name": "e", "payload-field-class": payload},
        ]
        text = "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments)
        metadata = in_packet(text[:50], version=(2, 0)) + in_packet(text[50:], version=(2, 0))
        relay = self.relay(minor=15, is_ctf_2=True, metadata=metadata, streams={1: [(0, b"\7\5")]})
        self.assertEqual(self.ctffs("ls", relay.address).stdout.decode(), relay.url + "\n")
        self.assertEqual(self.receive(relay), ([7, 5], []))

    def test_a_name_past_the_limit_is_refused(self):
        relay = self.relay(minor=15, sessions=[b"x" * 256])
        self.assertIn(b"a name of 256 bytes", self.ctffs("ls", relay.address, status=1).stderr)

    def test_nothing_is_lost_or_repeated_wherever_the_connection_breaks(self):
        cuts = [(METADATA, 1), (PACKET, 2), (ATTACH, 1), (CONNECT, 1), (METADATA, 1), (PACKET, 2)]
        cuts += [(NEXT_INDEX, 2), (LIST, 1), (PACKET, 1)]
        relay = self.relay(
            streams={1: [packet(n) for n in range(1, 9)]}, outages=[(*cut, {}) for cut in cuts]
        )
        numbers, problems = self.receive(relay)
        self.assertEqual((numbers, relay.outages), (list(range(1, 9)), []))
        self.assertEqual(relay.packets_sent, 8 + 3)
        self.assertIn("URL:1: warning: the connection was lost", problems[0])
        self.assertEqual([line for line in problems if "warning: the connection" not in line], [])

    def test_packets_that_end_at_one_time_are_told_apart(self):
        packets = [(10, plain.packet([plain.event(10, bytes([n]))], n)) for n in range(1, 6)]
        self.assertEqual(self.after_outage(before={"streams": {1: packets}})[0], [1, 2, 3, 4, 5])

    def test_the_relay_may_hold_on_to_the_lost_connection(self):
        streams = {1: [packet(n) for n in range(1, 5)]}
        self.assertEqual(self.after_outage(refusals=2, streams=streams)[0], [1, 2, 3, 4])

    def test_classes_and_streams_that_came_meanwhile(self):
        numbers, _ = self.after_outage(
            metadata=Relay.metadata + in_packet(plain.declare(2, "f", "u8 n;")),
            streams={
                1: [packet(n) for n in (1, 2, 3)],
                2: [(40, plain.packet([plain.event(40, b"\4", 2)]))],
            },
        )
        self.assertEqual(numbers, [1, 2, 3, 4])

    def test_packets_that_were_overwritten_meanwhile_are_reported(self):
        numbers, problems = self.after_outage(streams={1: [packet(6), packet(7)]})
        self.assertEqual(numbers, [1, 2, 3, 6, 7])
        self.assertIn("/s1:198: warning: 2 packets missing between", "\n".join(problems))

    def test_a_stream_that_ended_meanwhile_is_reported(self):
        numbers, problems = self.after_outage(1, streams={2: [packet(4)]})
        self.assertEqual(numbers, [1, 2, 3, 4])
        self.assertIn("/s1:198: error: the rest of this stream is missing", "\n".join(problems))

    def test_a_process_may_have_come_and_gone_meanwhile(self):
        _, problems = self.after_outage(before={"directory": b"ust/pid/one"})
        self.assertIn("a process with buffers of its own is missing if", "\n".join(problems))

    def test_a_session_that_ended_meanwhile_is_reported(self):
        numbers, problems = self.after_outage(1, sessions=[])
        self.assertEqual(numbers, [1, 2, 3])
        self.assertIn(
            "URL:1: error: the rest of the session is missing: the relay has no such session",
            problems,
        )

    def test_another_trace_under_the_same_numbers_is_not_taken_for_the_old(self):
        numbers, problems = self.after_outage(
            1,
            metadata=in_packet(plain.metadata(e="u16 n;"), b"2" * 16),
            streams={1: [(20, plain.packet([plain.event(20, b"\0\1")]))]},
        )
        self.assertEqual(sorted(numbers), [1, 2, 3, 256])
        self.assertIn("/s1:198: error: the rest of this stream is missing", "\n".join(problems))

    def test_metadata_that_was_packed_anew_repeats_no_event(self):
        text = plain.metadata(e="u8 n;")
        numbers, problems = self.after_outage(
            metadata=in_packet(text[:99]) + in_packet(text[99:]),
            streams={1: [packet(n) for n in range(1, 5)]},
        )
        self.assertEqual(numbers, [1, 2, 3, 4])
        self.assertNotIn("error", "\n".join(problems))

    @needs_fuse
    def test_a_mount_goes_on_in_the_same_files(self):
        streams = {1: [packet(n) for n in range(1, 6)]}
        relay = self.relay(has_ended=False, outages=[(NEXT_INDEX, 4, {"streams": streams})])
        with self.mounted(relay.url) as point:
            deadline = time.monotonic() + SECONDS
            while "\nevents: 5\n" not in (point / "summary.txt").read_text():
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.02)
            (raw,) = point.glob("streams/**/raw")
            self.assertEqual(raw.read_bytes(), b"".join(data for _, data in streams[1]))


if __name__ == "__main__":
    main()
