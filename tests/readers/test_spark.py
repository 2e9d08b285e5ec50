"""The job in examples/spark runs on a master and two workers, on the loopback interface."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

from harness import CTFFS, TraceTest, main
from threaded import kernel_trace

JOB = Path(__file__).resolve().parents[2] / "examples/spark/ctf_to_parquet.py"
LOOPBACK = "127.0.0.1"
SECONDS = 500


def free_port():
    with socket.create_server((LOOPBACK, 0)) as server:
        return server.getsockname()[1]


class Spark(TraceTest):
    def start(self, name, role, *arguments, ready):
        """Starts a daemon in a process group of its own, and waits until it says `ready`."""
        log = self.scratch / f"{name}.log"
        command = ["spark-class", f"org.apache.spark.deploy.{role}", "--host", LOOPBACK]
        with log.open("wb") as file:
            daemon = subprocess.Popen(
                [*command, "--webui-port", str(free_port()), *arguments],
                env=self.environment,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        self.addCleanup(daemon.wait)
        self.addCleanup(os.killpg, daemon.pid, signal.SIGKILL)
        deadline = time.monotonic() + SECONDS
        while ready not in log.read_text():
            self.assertTrue(daemon.poll() is None and time.monotonic() < deadline, log.read_text())
            time.sleep(0.2)

    def start_cluster(self):
        self.environment.update(
            SPARK_LOCAL_IP=LOOPBACK,
            SPARK_LOCAL_HOSTNAME=LOOPBACK,
            SPARK_LOCAL_DIRS=str(self.scratch),
            SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false",
            JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1",
        )
        port = str(free_port())
        address = f"spark://{LOOPBACK}:{port}"
        self.start("master", "master.Master", "--port", port, ready="ALIVE")
        for name in ("first", "second"):
            sizes = ["--cores", "1", "--memory", "1g", "--work-dir", self.scratch / name]
            self.start(name, "worker.Worker", *sizes, address, ready="Successfully registered")
        return address

    def test_the_counts_equal_those_of_classes_tsv(self):
        traces = [kernel_trace(self, rounds=3000), kernel_trace(self, rounds=1)]
        logs, output = self.scratch / "logs", self.scratch / "output"
        logs.mkdir()
        settings = {
            "ui.enabled": "false",
            "driver.host": LOOPBACK,
            "cores.max": "2",
            "scheduler.minRegisteredResourcesRatio": "1",
            "scheduler.maxRegisteredResourcesWaitingTime": f"{SECONDS}s",
            "eventLog.enabled": "true",
            "eventLog.compress": "false",
            "eventLog.rolling.enabled": "false",
            "eventLog.dir": str(logs),
        }
        command = ["spark-submit", "--master", self.start_cluster()]
        for name, value in settings.items():
            command += ["--conf", f"spark.{name}={value}"]
        result = subprocess.run(
            [*command, JOB, "--ctffs", CTFFS, "--parts", "5", output, *traces],
            env=self.environment,
            cwd=self.scratch,
            capture_output=True,
            text=True,
            timeout=SECONDS,
            check=False,
        )
        self.assertEqual(result.returncode, 0, result.stdout[-3000:] + result.stderr[-3000:])

        wanted = [
            f"{trace.name}\t{row['name']}\t{row['events']}"
            for trace in traces
            for row in self.table(trace, "events/classes.tsv")
        ]
        self.assertEqual(sorted(result.stdout.splitlines()), sorted(wanted))
        self.assertEqual(len(list(output.glob("*/*.parquet"))), 10)
        entries = map(json.loads, next(logs.glob("app-*")).read_text().splitlines())
        executors = {
            entry["Task Info"]["Executor ID"]
            for entry in entries
            if entry["Event"] == "SparkListenerTaskEnd" and entry["Stage ID"] == 0
        }
        self.assertEqual(len(executors), 2)


main()
