"""Runs and times the commands of the benchmark, in a scratch directory that holds `mnt`."""

import functools
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
RUNS = int(os.environ.get("RUNS", "5"))
PEER_RUNS = int(os.environ.get("PEER_RUNS", "1"))
CORPUS = Path(os.environ.get("CTFFS_CORPUS", SOURCE.parent / "shared/traces"))


def output(script: str) -> str:
    command = ["bash", "-o", "pipefail", "-c", script]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds(script: str) -> float:
    """grep keeps its output, since it stops at the first match when it writes to /dev/null."""
    with open("output" if "grep" in script else os.devnull, "wb") as sink:
        start = time.perf_counter()
        subprocess.run(["sh", "-c", script], check=True, stdout=sink)
        return time.perf_counter() - start


def unmount() -> None:
    if os.path.ismount("mnt"):
        subprocess.run(["fusermount3", "-uz", "mnt"], check=True)
        # The server must be gone before the next command is timed.
        time.sleep(0.2)


def cold() -> None:
    """Leaves no mount, no cache and no result of an earlier run."""
    unmount()
    for directory in ("cache", "result"):
        shutil.rmtree(directory, ignore_errors=True)


def after(script: str) -> Callable[[], None]:
    """Returns a preparation that leaves the cache as the script fills it."""

    def prepare() -> None:
        cold()
        seconds(script)
        unmount()

    return prepare


def median(script: str, prepare: Callable[[], None] = cold, runs: int = RUNS) -> float:
    times = []
    for _ in range(runs):
        prepare()
        times.append(seconds(script))
    unmount()
    return statistics.median(times)


def in_turns(first: str, second: str, runs: int = RUNS) -> tuple[float, float]:
    """Returns the medians of two scripts that take turns, so that both meet the same load."""
    pairs = [(median(first, runs=1), median(second, runs=1)) for _ in range(runs)]
    return statistics.median(a for a, _ in pairs), statistics.median(b for _, b in pairs)


@functools.cache
def peer(script: str) -> float:
    return median(script, runs=PEER_RUNS)


def peak_mib(command: str) -> int:
    cold()
    seconds(f"/usr/bin/time -f %M -o peak {command}")
    return int(Path("peak").read_text()) // 1024


def server_peak_mib(trace: str, script: str) -> int:
    cold()
    seconds(
        f"/usr/bin/time -f %M -o peak ctffs -f {trace} mnt & "
        f"until mountpoint -q mnt; do kill -0 $! || exit; sleep 0.01; done; "
        f"{script}; fusermount3 -u mnt; wait $!"
    )
    return int(Path("peak").read_text()) // 1024


def write_trace(name: str, events: int, streams: int = 8, packet_kib: int = 1024) -> str:
    """Writes a kernel-like trace with the generator beside the corpus, or else with our own."""
    generator = CORPUS.parent / "tools/kernel-workload.c"
    shutil.rmtree(name, ignore_errors=True)
    os.mkdir(name)
    if not generator.exists():
        output(f"workload {name} --events {events} --streams {streams} --packet-kib {packet_kib}")
    else:
        if not Path("generator").exists():
            subprocess.run(["cc", "-O2", "-o", "generator", generator], check=True)
        output(f"./generator {name} {events} {streams} {packet_kib}")
    os.sync()
    return name


def require_same(what: str, ours: str, theirs: str) -> None:
    """A ratio counts only if both commands give the same result."""
    if checksum(theirs) != output(f"{{ {ours}; }} | cksum"):
        raise SystemExit(f"bench: {what}: the results differ")


@functools.cache
def checksum(script: str) -> str:
    return output(f"{{ {script}; }} | cksum")


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ratio(a: float, b: float) -> str:
    return f"{a / b:.{0 if a > 100 * b else 1 if a > 3 * b else 2}f}"


def compare(name: str, ours: float, other: float, cost: bool = False) -> None:
    """Prints how many times as fast ctffs is or, for a cost, how many times as long it takes."""
    times = ratio(ours, other) if cost else ratio(other, ours)
    row(name, f"{ours:.3f}", f"{other:.3f}", times)
