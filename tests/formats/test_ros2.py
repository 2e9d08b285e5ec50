#!/usr/bin/env python3
"""The callbacks and messages of ROS 2."""

import os
import unittest
from collections import Counter, defaultdict
from pathlib import Path

from harness import TraceTest, main
from recording import Recording, columns
from robot import MESSAGE, MS, RELEASES, SYMBOL, Process, Robot, robot_files

CORPUS = Path(os.environ.get("CTFFS_CORPUS", Path(__file__).resolve().parents[3] / "shared/traces"))
REAL = CORPUS / "tracecompass/ros2"


class Ros(TraceTest):
    def start(self, release="jazzy"):
        """/talker can publish on /chat, and /home/listener of another process subscribes."""
        self.robot = Robot(release)
        self.talker, self.listener = Process(self.robot, 10), Process(self.robot, 20)
        self.talker_node = self.talker.node("/talker")
        self.listener_node = self.listener.node("/home/listener")
        self.chat = self.talker.publisher(self.talker_node, "/chat")
        self.heard = self.listener.subscription(self.listener_node, "/chat")

    def spans(self, kind, fields, **more):
        self.trace = self.write(**self.robot.files(**more))
        return columns(self, self.trace, f"spans/{kind}", fields)

    def messages(self, fields="@time,@duration,@node", **more):
        return self.spans("message", fields, **more)

    def queue(self, time, index, *subscriptions, publisher=None):
        fields = {**(publisher or self.chat), "message": MESSAGE}
        self.talker.add(time, "rclcpp_intra_publish", fields)
        for subscription in subscriptions:
            self.talker.add(time + 1, "rclcpp_ring_buffer_enqueue", subscription | {"index": index})

    def dequeue(self, time, index, subscription):
        fields = subscription | {"index": index}
        self.talker.add(time - 1, "rclcpp_ring_buffer_dequeue", fields, tid=11)
        self.talker.run(time, subscription, 1, tid=11)

    def test_a_callback_has_its_node_and_topic_in_every_release(self):
        for release in RELEASES:
            with self.subTest(release):
                self.start(release)
                self.listener.run(10, self.heard, 1)
                self.talker.run(20, self.talker.timer(self.talker_node, 1500 * MS), 2)
                self.talker.run(30, self.talker.service(self.talker_node, "/reset"), 3)
                self.talker.run(40, {"callback": 0xABC}, 4)
                self.assertEqual(
                    self.spans("callback", "name,@node,@topic,@symbol,@duration"),
                    [
                        ("/home/listener:/chat", "/home/listener", "/chat", SYMBOL, 1),
                        ("/talker:timer-1500ms", "/talker", None, SYMBOL, 2),
                        ("/talker:/reset", "/talker", "/reset", SYMBOL, 3),
                        ("0xABC", None, None, None, 4),
                    ],
                )

    def test_nodes_of_one_class_have_short_rows_of_their_own(self):
        files, runs = robot_files()
        trace, sums = self.write(**files), defaultdict(int)
        for name, duration in runs:
            sums[name] += duration
        rows = self.table(trace, "spans/callback/names.tsv")
        self.assertEqual({row["name"]: int(row["sum"]) for row in rows}, sums)
        self.assertLessEqual({"/front/camera:timer-50ms", "/rear/camera:timer-50ms"}, set(sums))

    def test_an_address_that_is_used_again_means_the_new_object(self):
        self.start()
        self.listener.run(10, self.heard, 1)
        self.listener.now, self.listener.addresses = 20, iter(range(0x1100, 0x2000, 0x100))
        news = self.listener.subscription(self.listener_node, "/news")
        self.assertEqual(news["callback"], self.heard["callback"])
        self.listener.run(30, news, 1)
        self.assertEqual(self.spans("callback", "@topic"), [("/chat",), ("/news",)])

    def test_owners_in_a_circle_leave_the_node_unknown(self):
        self.start()
        self.talker.add(5, "rclcpp_timer_callback_added", {"timer_handle": 7, "callback": 7})
        self.talker.run(10, {"callback": 7}, 1)
        self.assertEqual(self.spans("callback", "name,@node"), [("0x7", None)])

    def test_a_message_reaches_each_subscriber_wherever_timestamps_are_recorded(self):
        for release in ("humble with a traced DDS", "jazzy", "caret", "early caret"):
            with self.subTest(release):
                self.start(release)
                logger = Process(self.robot, 30)
                logged = logger.subscription(logger.node("/logger"), "/chat")
                self.talker.publish(100, self.chat, 1)
                self.talker.publish(200, self.chat, 2)
                logger.receive(250, logged, 2)
                self.listener.receive(300, self.heard, 1)
                self.listener.receive(400, self.heard, 2)
                self.assertEqual(
                    self.messages("name,@topic,begin.@node,@node,@time,@duration"),
                    [
                        ("/chat", "/chat", "/talker", "/logger", 200, 50),
                        ("/chat", "/chat", "/talker", "/home/listener", 100, 200),
                        ("/chat", "/chat", "/talker", "/home/listener", 200, 200),
                    ],
                )
                self.assertEqual(self.cat(self.trace, "spans/message/unfinished.txt"), "")

    def test_without_timestamps_no_message_is_guessed(self):
        def talk(release):
            self.start(release)
            self.talker.publish(100, self.chat, 1)
            self.listener.receive(300, self.heard, 1)
            return self.write(**self.robot.files())

        refusal = self.ctffs("cat", talk("humble"), "spans/message/all.txt", status=1).stderr
        self.assertIn(b"Before Jazzy", refusal)
        self.assertEqual(self.cat(talk("iron"), "spans/message/all.txt"), "")

    def test_equal_timestamps_are_told_apart_by_topic_or_else_passed_over(self):
        self.start()
        news = self.talker.publisher(self.talker_node, "/news")
        for time, publisher, stamp in (
            (100, self.chat, 1),
            (110, news, 1),
            (200, self.chat, 2),
            (210, self.chat, 2),
            (300, self.chat, 0),
        ):
            self.talker.publish(time, publisher, stamp)
        for time, stamp in (150, 1), (250, 2), (350, 0):
            self.listener.receive(time, self.heard, stamp)
        self.assertEqual(self.messages(), [(100, 50, "/home/listener")])
        self.assertIn("begin event: 1 ", self.cat(self.trace, "spans/message/passed-over.txt"))

    def test_a_message_that_gets_no_callback_makes_no_span(self):
        self.start()
        timer = self.listener.timer(self.listener_node, MS)
        news = self.listener.subscription(self.listener_node, "/news")
        self.talker.publish(100, self.chat, 1)
        for time, owner in (200, timer), (300, news):
            self.listener.take(time, self.heard, 1)
            self.listener.run(time + 5, owner, 1)
        self.listener.take(400, self.heard, 1, taken=0)
        self.listener.run(405, self.heard, 1)
        self.listener.take(500, self.heard, 1, tid=21)
        self.listener.run(505, self.heard, 1, tid=22)
        self.listener.run(510, self.heard, 1, tid=21)
        self.assertEqual(self.messages(), [(100, 410, "/home/listener")])

    def test_a_publication_begins_at_whichever_layer_is_first(self):
        self.start()
        fields = {**self.chat, "message": MESSAGE, "timestamp": 1}
        self.talker.add(50, "rclcpp_publish", {"message": MESSAGE + 8})
        self.talker.add(100, "rcl_publish", fields)
        self.talker.add(101, "rmw_publish", fields)
        self.listener.receive(150, self.heard, 1)
        self.assertEqual(self.messages(), [(100, 50, "/home/listener")])

    def test_within_a_process_a_message_is_known_by_its_place_in_a_queue(self):
        self.start("iron")
        near, far = (self.talker.subscription(self.talker.node(n), "/chat") for n in ("/a", "/b"))
        self.queue(100, 0, near, far)
        self.queue(200, 1, near, far)
        self.dequeue(250, 0, near)
        self.queue(300, 0, near, far)
        self.dequeue(350, 1, far)
        self.dequeue(450, 0, far)
        self.dequeue(550, 0, far)
        self.assertEqual(self.messages(), [(100, 150, "/a"), (200, 150, "/b"), (300, 150, "/b")])

    def test_a_message_for_both_ways_has_one_begin(self):
        self.start()
        near = self.talker.subscription(self.talker_node, "/chat")
        self.queue(100, 0, near)
        self.talker.publish(120, self.chat, 1)
        self.dequeue(150, 0, near)
        self.listener.receive(160, self.heard, 1)
        self.queue(200, 0, publisher=self.talker.publisher(self.talker_node, "/news"))
        self.talker.publish(220, self.chat, 2)
        self.listener.receive(260, self.heard, 2)
        self.assertEqual(
            self.messages(),
            [(100, 50, "/talker"), (100, 60, "/home/listener"), (220, 40, "/home/listener")],
        )

    def test_what_was_lost_is_unknown_or_marked(self):
        self.start()
        for time in 100, 200, 300:
            self.talker.publish(time, self.chat, time)
            self.listener.receive(time + 50, self.heard, time)
        self.assertEqual(self.messages("@time,@lossy", loss=range(101, 201)), [(100, 1), (300, 0)])
        self.assertEqual(
            self.messages("@duration,@node,@topic", loss=range(50)), [(50, None, None)] * 3
        )

    def test_only_the_latest_messages_are_remembered(self):
        self.start()
        for stamp in range(1, 200_002):
            fields = [10, 10, "node", self.chat["rmw_publisher_handle"], MESSAGE, stamp]
            self.robot.events.append((10 + stamp, "ros2:rmw_publish", fields))
        self.listener.receive(MS, self.heard, 1)
        self.listener.receive(2 * MS, self.heard, 2)
        self.assertEqual(self.messages("@time"), [(12,)])

    def test_too_many_objects_are_refused(self):
        name = "ros2:rcl_service_init"
        handles = "service_handle rmw_service_handle node_handle"
        runs = {"ros2:callback_start": "callback", "ros2:callback_end": "callback"}
        recording = Recording({name: handles, **runs})
        for n in range(1, 500_002):
            recording.add(n, name, 2 * n, 2 * n + 1, 1)
        trace = self.write(**recording.take_files())
        refusal = self.ctffs("cat", trace, "spans/callback/names.txt", status=1).stderr
        self.assertIn(b"more ROS 2 objects than the limit of 1000000", refusal)

    @unittest.skipUnless(REAL.is_dir(), "there is no corpus of public traces")
    def test_a_real_trace_agrees_with_joins_of_its_events(self):
        names, owners, publishing, sent, taken = {}, {}, {}, {}, {}
        callbacks, messages = Counter(), []
        for event in self.events(REAL):
            name, fields = event["name"].partition(":")[2], event["payload"]
            time, pid, tid = event["time_ns"], event["context"]["vpid"], event["context"]["vtid"]
            if name == "rcl_node_init":
                names[pid] = "/" + fields["node_name"]  # each process has one node
            elif name == "rcl_subscription_init":
                owners[pid, fields["subscription_handle"]] = fields["topic_name"]
            elif name == "rclcpp_subscription_init":
                owners[pid, fields["subscription"]] = owners[pid, fields["subscription_handle"]]
            elif name == "rclcpp_subscription_callback_added":
                owners[pid, fields["callback"]] = owners[pid, fields["subscription"]]
            elif name in ("rclcpp_publish", "rcl_publish", "rmw_publish"):
                publishing.setdefault(tid, time)
            elif name == "write" and tid in publishing:
                sent[fields["timestamp"]] = publishing.pop(tid)
            elif name == "rmw_take":
                taken[tid] = sent.get(fields["source_timestamp"])
            elif name == "callback_start":
                subject = names[pid], owners.get((pid, fields["callback"]))
                callbacks[subject] += 1
                if begin := taken.pop(tid, None):
                    messages.append((*subject, time - begin))
        self.assertEqual((callbacks.total(), len(messages)), (6065, 3994))
        self.assertEqual(Counter(columns(self, REAL, "spans/callback", "@node,@topic")), callbacks)
        self.assertEqual(columns(self, REAL, "spans/message", "@node,@topic,@duration"), messages)
        longest = max(len(row["name"]) for row in self.table(REAL, "spans/callback/names.tsv"))
        self.assertLess(longest, 40)


main()
