"""Simulates ROS 2 processes, with the events that each release of ros2_tracing gives them.

`python3 robot.py DIR` writes the trace of the cookbook's robot into a new directory.
"""

import itertools
import random
import sys
from pathlib import Path

from recording import Recording

US, MS = 1000, 1000000
ENDPOINT = "{0}_handle node_handle rmw_{0}_handle {1}_name:s"
DESCRIPTIONS = {
    "rcl_node_init": "node_handle rmw_handle node_name:s namespace:s",
    "rcl_publisher_init": ENDPOINT.format("publisher", "topic"),
    "rcl_service_init": ENDPOINT.format("service", "service"),
    "rcl_subscription_init": ENDPOINT.format("subscription", "topic"),
    "rcl_timer_init": "timer_handle period",
    "rclcpp_callback_register": "callback symbol:s",
    "rclcpp_service_callback_added": "service_handle callback",
    "rclcpp_subscription_callback_added": "subscription callback",
    "rclcpp_subscription_init": "subscription_handle subscription",
    "rclcpp_timer_callback_added": "timer_handle callback",
    "rclcpp_timer_link_node": "timer_handle node_handle",
}
RUNNING = {
    "ros2:callback_start": "callback is_intra_process",
    "ros2:callback_end": "callback",
    "ros2:rclcpp_publish": "message",
    "ros2:rcl_publish": "publisher_handle message",
    "ros2:rmw_take": "rmw_subscription_handle message source_timestamp taken",
}
HUMBLE = {
    **{f"ros2:{name}": fields for name, fields in DESCRIPTIONS.items()},
    **RUNNING,
    "ros2:rmw_publish": "message",
    "ros2:rclcpp_executor_get_next_ready": "",
}
IRON = {
    **HUMBLE,
    "ros2:rclcpp_intra_publish": "publisher_handle message",
    "ros2:rclcpp_buffer_to_ipb": "buffer ipb",
    "ros2:rclcpp_ipb_to_subscription": "ipb subscription",
    "ros2:rclcpp_ring_buffer_enqueue": "buffer index",
    "ros2:rclcpp_ring_buffer_dequeue": "buffer index",
}
CARET = {
    **{f"ros2_caret:{name}": f"{fields} init_timestamp" for name, fields in DESCRIPTIONS.items()},
    **RUNNING,
    "ros2_caret:dds_write": "message",
    "ros2_caret:dds_bind_addr_to_stamp": "addr source_stamp",
}
RELEASES = {
    "humble": HUMBLE,
    "humble with a traced DDS": {**HUMBLE, "dds:write": "writer timestamp"},
    "iron": IRON,
    "jazzy": {**IRON, "ros2:rmw_publish": "rmw_publisher_handle message timestamp"},
    "caret": CARET,
    "early caret": {
        **{name: fields for name, fields in CARET.items() if name != "ros2:rmw_take"},
        "ros2:dispatch_subscription_callback": "message callback source_stamp",
    },
}
SYMBOL = "std::_Bind<void (Driver::*(Driver*, std::_Placeholder<1>))(" + "std::allocator<" * 30
MESSAGE = 0x7000


class Robot:
    """Events may be added in any order of time. One that the release lacks is left out."""

    def __init__(self, release="jazzy"):
        self.classes, self.events = RELEASES[release], []

    def files(self, loss=None):
        """The events in the range `loss` are lost."""
        recording = Recording(self.classes, "vpid vtid procname:s", 'hostname = "robot";')
        has_lost = False
        for time, name, values in sorted(self.events, key=lambda event: event[0]):
            if loss and time in loss:
                has_lost = True
                recording.end_packet()
                continue
            recording.add(time, name, *values)
            if has_lost:
                recording.end_packet(discarded=1)
                has_lost = False
        return recording.take_files()


class Process:
    """All processes hand out the same addresses. An object is a dict of fields."""

    def __init__(self, robot, pid, name="node"):
        self.robot, self.pid, self.name = robot, pid, name
        self.addresses, self.now = itertools.count(0x1000, 0x100), 1

    def add(self, time, name, fields, tid=None):
        for full, declared in self.robot.classes.items():
            if full.partition(":")[2] == name:
                values = [fields.get(field.removesuffix(":s"), 0) for field in declared.split()]
                context = [self.pid, tid or self.pid, self.name]
                self.robot.events.append((time, full, context + values))

    def describe(self, events, handles, **fields):
        fields |= dict(zip(handles.split(), self.addresses, strict=False))
        for name in events.split():
            self.add(self.now, name, {"symbol": SYMBOL, **fields})
        return fields

    def node(self, path):
        namespace, _, name = path.rpartition("/")
        return self.describe(
            "rcl_node_init", "node_handle", node_name=name, namespace=namespace or "/"
        )

    def publisher(self, node, topic):
        handles = "publisher_handle rmw_publisher_handle"
        return self.describe("rcl_publisher_init", handles, topic_name=topic, **node)

    def subscription(self, node, topic):
        """As in rclcpp, the queue and the callback are described before what owns them."""
        return self.describe(
            "rcl_subscription_init rclcpp_buffer_to_ipb rclcpp_ipb_to_subscription"
            " rclcpp_subscription_callback_added rclcpp_callback_register rclcpp_subscription_init",
            "subscription_handle rmw_subscription_handle subscription buffer ipb callback",
            topic_name=topic,
            **node,
        )

    def service(self, node, name):
        return self.describe(
            "rcl_service_init rclcpp_service_callback_added rclcpp_callback_register",
            "service_handle rmw_service_handle callback",
            service_name=name,
            **node,
        )

    def timer(self, node, period):
        return self.describe(
            "rcl_timer_init rclcpp_timer_callback_added rclcpp_callback_register"
            " rclcpp_timer_link_node",
            "timer_handle callback",
            period=period,
            **node,
        )

    def run(self, time, owner, duration, tid=None):
        self.add(time, "callback_start", owner, tid)
        self.add(time + duration, "callback_end", owner, tid)

    def publish(self, time, publisher, stamp, tid=None):
        """It takes 3 ns."""
        fields = {**publisher, "message": MESSAGE, "timestamp": stamp, "source_stamp": stamp}
        layers = "rclcpp_publish", "rcl_publish", "rmw_publish dds_write"
        for step, names in enumerate([*layers, "write dds_bind_addr_to_stamp"]):
            for name in names.split():
                self.add(time + step, name, fields, tid)

    def take(self, time, subscription, stamp, tid=None, taken=1):
        fields = {**subscription, "source_timestamp": stamp, "source_stamp": stamp, "taken": taken}
        for name in (
            "rclcpp_executor_get_next_ready",
            "rmw_take",
            "dispatch_subscription_callback",
        ):
            self.add(time, name, fields, tid)

    def receive(self, time, subscription, stamp, duration=1, tid=None):
        """The callback starts at `time`."""
        self.take(time - 1, subscription, stamp, tid)
        self.run(time, subscription, duration, tid)


def robot_files():
    """Two cameras of one class feed a detector, which has one thread and so keeps one waiting.

    Returns the files, and the (name, duration) of each callback.
    """
    robot, chance, runs = Robot(), random.Random(2), []
    detector, planner = Process(robot, 3103, "detector"), Process(robot, 3104, "planner")
    detector_node, cameras = detector.node("/detector"), []
    objects = detector.publisher(detector_node, "/objects")
    plan = planner.subscription(planner.node("/planner"), "/objects")
    for pid, side in enumerate(("front", "rear"), 3101):
        camera, topic = Process(robot, pid, "camera"), f"/{side}/image"
        node = camera.node(f"/{side}/camera")
        ends = camera.publisher(node, topic), detector.subscription(detector_node, topic)
        cameras.append((side, camera, camera.timer(node, 50 * MS), *ends))

    def note(name, least, most):
        runs.append((name, chance.randrange(least * US, most * US)))
        return runs[-1][1]

    idle = 0
    for frame, (n, (side, camera, timer, publisher, images)) in itertools.product(
        range(1, 41), enumerate(cameras)
    ):
        begin, grabbing = (50 * frame + 2 * n) * MS, note(f"/{side}/camera:timer-50ms", 900, 1200)
        sent = begin + grabbing - 20 * US
        camera.run(begin, timer, grabbing)
        camera.publish(sent, publisher, sent)
        begin = max(sent + chance.randrange(200 * US, 400 * US), idle + 10 * US)
        idle = begin + note(f"/detector:/{side}/image", 14000, 21000)
        detector.receive(begin, images, sent, idle - begin)
        sent = idle - 20 * US
        detector.publish(sent, objects, sent)
        begin = sent + chance.randrange(80 * US, 150 * US)
        planner.receive(begin, plan, sent, note("/planner:/objects", 2000, 3000))
    return robot.files(), runs


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    for file, data in robot_files()[0].items():
        Path(sys.argv[1], file).write_bytes(data.encode() if isinstance(data, str) else data)
