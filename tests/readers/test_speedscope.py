"""speedscope loads perfetto.json, and finds the spans that all.tsv has."""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from harness import TraceTest, main
from threaded import kernel_trace

LOADER = Path(__file__).with_name("load_in_speedscope.js")


def speedscope_spans(document):
    """Returns the name and the nanoseconds of each frame. A name is followed by its arguments."""
    names = [frame["name"].partition(" {")[0] for frame in document["shared"]["frames"]]
    found, starts = Counter(), []
    for event in (event for profile in document["profiles"] for event in profile["events"]):
        if event["type"] == "O":
            starts.append(event["at"])
        else:
            found[names[event["frame"]], round(1000 * (event["at"] - starts.pop()))] += 1
    return found


class Speedscope(TraceTest):
    def test_it_finds_the_spans_and_the_threads(self):
        trace = kernel_trace(self, rounds=50)
        with self.mounted(trace) as point:
            shutil.copyfile(point / "events/perfetto.json", self.scratch / "perfetto.json")
        command = ["node", LOADER, shutil.which("chromium"), self.scratch / "perfetto.json"]
        subprocess.run([*command, self.scratch], timeout=300, check=True)
        document = json.loads((self.scratch / "speedscope.json").read_text())

        # speedscope shows no asynchronous events, so `block` and `wakeup` are not among these.
        tables = {
            kind: self.table(trace, f"spans/{kind}/all.tsv")
            for kind in ("syscall", "irq", "softirq", "running")
        }
        wanted = {
            kind: Counter((row["name"], int(row["duration_ns"])) for row in rows)
            for kind, rows in tables.items()
        }
        nested = wanted["syscall"] + wanted["irq"] + wanted["softirq"]
        self.assertEqual(nested.total(), 2 * 50 * 3)
        rest = speedscope_spans(document)
        rest.subtract(nested)
        self.assertEqual({rest[span] for span in nested}, {0})
        # It adds times as doubles, so it can misplace the end of a span that touches the next.
        # It leaves out a span that takes no time, as the last one of a trace does.
        self.assertEqual(
            Counter(name for name, _ in rest.elements()),
            Counter(row["name"] for row in tables["running"] if row["duration_ns"] != "0"),
        )
        titles = [profile["name"] for profile in document["profiles"]]
        self.assertIn('w"1 (pid 101), w"1 (tid 101)', titles)


main()
