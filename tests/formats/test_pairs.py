#!/usr/bin/env python3
"""The spans of classes that pair by their names, of Zephyr's functions, and of between/."""

import struct

from harness import TraceTest, main
from plain import TYPES, declare
from recording import Recording, columns


class Names(TraceTest):
    def paired(self, *names, unused=()):
        """Each name is one event, a nanosecond after the one before."""
        recording = Recording(dict.fromkeys([*names, *unused], ""))
        for time, name in enumerate(names, 1):
            recording.add(time, name)
        return columns(self, self.write(**recording.take_files()), "spans/paired", "name,@duration")

    def test_a_last_word_may_be_in_camel_case_and_have_a_version(self):
        self.assertEqual(
            self.paired(
                "clr:GCSuspendEEBegin_V1",
                "clr:GCSuspendEEEnd",
                "clr:GCStart_V2",
                "clr:MethodEnter",
                "clr:MethodLeave",
                "clr:GCEnd_V1",
                "lock_enter",
                "lock_leave",
                "io:Start",
                "io:Stop_V10",
                unused=("clr:GCStart", "clr:GCStart_V1", "clr:GCEnd"),
            ),
            [("clr:GCSuspendEE", 1), ("clr:Method", 1), ("clr:GC", 3), ("lock", 1), ("io", 1)],
        )

    def test_the_end_of_a_longer_word_is_not_a_word(self):
        names = (
            "Restart",
            "Reend",
            "FrontStart",
            "Frontend",
            "GCStart_Vx",
            "GCEnd_Vx",
            "Start",
            "End",
        )
        self.assertEqual(self.paired(*names, "aBegin", "aEnd"), [("a", 1)])


class Zephyr(TraceTest):
    def test_a_function_has_the_time_and_the_thread_of_its_payload(self):
        fields = "u32 callee; u64 timestamp; u8 cpu; u32 thread_id; string thread_name;"
        metadata = (
            f"{TYPES}trace {{ major = 1; minor = 8; byte_order = le; }};\n"
            "stream { event.header := struct { u8 id; }; };\n"
            + declare(0, "func_entry_with_context", fields)
            + declare(1, "func_exit_with_context", fields)
        )
        # The lowest bit of an address marks Thumb code.
        events = (0, 0x101, 10, 1), (0, 0x201, 20, 1), (0, 0x201, 30, 2), (1, 0x201, 45, 1)
        events += (1, 0x201, 70, 2), (1, 0x101, 100, 1)
        capture = b"".join(
            struct.pack("<BIQBI", is_exit, callee, time, 0, thread) + b"t%d\0" % thread
            for is_exit, callee, time, thread in events
        )
        trace, names = self.write(metadata, capture=capture), self.scratch / "zephyr.nm"
        names.write_text("00000100 00000010 T main\n00000200 00000010 T work\n")
        fields = "name,@tid,@comm,@time,@duration,@self"
        self.assertEqual(
            columns(self, trace, "spans/function", fields, options=f"symbols={names}"),
            [
                ("work", 1, "t1", 20, 25, 25),
                ("work", 2, "t2", 30, 40, 40),
                ("main", 1, "t1", 10, 90, 65),
            ],
        )


class Between(TraceTest):
    def setUp(self):
        super().setUp()
        classes = {
            "app:send": "id kind:s",
            "app:receive": "reply_to",
            "app:recover": "reply_to",
            "app:recount": "n",
            "app:state": "job to:s",
            "odd(name)": "id",
        }
        app = Recording(classes, "vtid")
        for event in (
            (1, "app:send", 1, 7, "data"),
            (2, "app:send", 1, 8, "ping"),
            (4, "app:send", 1, 9, "data"),
            (8, "app:recover", 2, 9),
            (16, "app:receive", 2, 8),
            (32, "app:receive", 1, 7),
            (33, "app:recount", 1, 0),
            (40, "app:state", 1, 1, "a/b,c..d"),
            (41, "app:state", 1, 2, "a/b,c..d"),
            (43, "app:state", 2, 1, "busy"),
            (47, "app:state", 2, 1, "done"),
            (50, "odd(name)", 1, 5),
            (55, "app:receive", 1, 5),
        ):
            app.add(*event)
        self.trace = self.write(**app.take_files())

    def between(self, argument, fields="@time,@duration"):
        return columns(self, self.trace, f"spans/between/{argument}", fields)

    def test_a_key_may_have_two_names(self):
        self.assertEqual(self.between("app:send..app:receive,id=reply_to"), [(2, 14), (1, 31)])
        self.assertEqual(self.between("app:send..app:receive,id=reply_to,@tid"), [(1, 31)])

    def test_a_class_may_be_a_glob_and_have_a_condition(self):
        argument = "app:send(kind=data)..app:rec*,id=reply_to"
        self.assertEqual(
            self.between(argument, "name,end.name,@duration"),
            [("app:send", "app:recover", 4), ("app:send", "app:receive", 31)],
        )
        passed_over = self.cat(self.trace, f"spans/between/{argument}/passed-over.txt")
        self.assertIn("no begin event: 2 ", passed_over)
        self.assertIn("lack a key: 1 ", passed_over)
        self.assertEqual(self.between("*send(id>7,kind=data)..*rec*(@tid=2),id=reply_to"), [(4, 4)])

    def test_one_class_may_play_both_parts(self):
        self.assertEqual(self.between("app:state(to=a*)..app:state(to=done),job"), [(40, 7)])
        self.assertEqual(self.between("app:state..app:state,job"), [(40, 3), (43, 4)])
        self.assertEqual(self.cat(self.trace, "spans/between/*te..*te,job/passed-over.txt"), "")

    def test_brackets_may_hold_separators_or_be_part_of_a_name(self):
        self.assertEqual(self.between('*te(to="a%2Fb,c..d")..*te(to=busy),job'), [(40, 3)])
        self.assertEqual(self.between("odd(name)..app:receive,id=reply_to"), [(50, 5)])
        self.assertEqual(self.between("odd%28name%29(id=5)..*ve,id=reply_to"), [(50, 5)])

    def test_a_mistake_is_named(self):
        for argument, words in {
            "app:send..app:receive,id": "`app:receive` has no field `id`; a key with two names",
            "app:sent..app:receive": "the nearest class is `app:send`",
            "app:sent(id=1)..app:receive": "the nearest class is `app:send`",
            "app:send..lib:*": "no event class is named `lib:*`",
            "app:send(job=1)..app:receive": "`app:send` has no field `job`",
            "app:send(id=1..app:receive": "no event class is named",
            "app:send()..app:receive": "expected",
            "app:send..app:receive,id=": "field",
            "app:send": "expected BEGIN..END",
            "app:send..app:send" + ",id" * 17: "at most 16 keys",
        }.items():
            with self.subTest(argument):
                path = f"spans/between/{argument}/all.txt"
                self.assertIn(words, self.ctffs("cat", self.trace, path, status=1).stderr.decode())

    def test_a_key_that_no_record_has_gets_a_hint(self):
        spans = "spans/between/app:send..app:receive,id=reply_to"
        for path, hint in {
            f"{spans}/count-by/kind,job.tsv": "None of these spans has `job`.",
            f"{spans}/stats/@duration/by/job.tsv": "None of these spans has `job`.",
            f"{spans}/stats/n/summary.tsv": "None of these spans has `n`.",
            f"{spans}/stats/n/by/kind.tsv": "None of these spans has `n`.",
            f"{spans}/count-by/kind,reply_to.tsv": None,
            "events/where/name=app:send/count-by/job.tsv": "None of these events has `job`.",
            "events/count-by/job.tsv": None,
        }.items():
            with self.subTest(path):
                printed = self.ctffs("cat", self.trace, path).stderr.decode()
                self.assertEqual(printed, f"ctffs: hint: {hint}\n" if hint else "")
                beside = self.cat(self.trace, f"{path[:-4]}/hint.txt", status=int(not hint))
                self.assertEqual(beside, f"{hint}\n" if hint else "")


main()
