"""What answers cost on a real kernel trace: from nothing, on a mount, and beside other readers."""

import contextlib
import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from timing import CORPUS, RUNS, heading, output, ratio, row, seconds, unmount

TRACE, CORES = "busy", 16
FIRST = (
    "events/all.txt",
    "events/count-by/name,@cpu.tsv",
    "events/count-by/@tid.tsv",
    "threads.tsv",
    "spans/syscall/names.tsv",
    "spans/io/stats/@bytes/by/@file.tsv",
    "threads/where/comm=md5sum/why.tsv",
    "overview.txt",
)
# Each has the query that gives the same answer from the Parquet files, if SQL can.
LATER = {
    "spans/syscall/stats/@duration/by/@comm.tsv": "select comm, count(*), sum(duration_ns),"
    " min(duration_ns), avg(duration_ns), quantile_disc(duration_ns, [0.5, 0.9, 0.99]),"
    " max(duration_ns) from 'syscall.parquet' group by 1",
    "spans/state/count-by/name,@cause.tsv": "select name, cause, count(*) from 'state.parquet'"
    " group by 1, 2",
    "threads/by-time/+10s,1s/all.tsv": "select tid, name, sum(least(elapsed_ns + duration_ns, 11e9)"
    " - greatest(elapsed_ns, 10e9)) from 'state.parquet' where elapsed_ns < 11e9"
    " and elapsed_ns + duration_ns > 10e9 group by 1, 2",
    "spans/syscall/where/@duration>100ms/why.tsv": None,
}
MIXED = (
    *(f"events/all.{suffix}" for suffix in ("txt", "jsonl", "csv", "parquet")),
    *(f"spans/{kind}/{name}" for kind in ("syscall", "state") for name in ("all.tsv", "names.tsv")),
    *(f"events/where/@cpu={cpu}/all.txt" for cpu in range(4)),
    *(f"events/where/ret>{n}/stats/ret/by/name.tsv" for n in range(4)),
    *(f"spans/syscall/where/@duration>{n}ms/why.tsv" for n in range(1, 5)),
    *FIRST[1:3],
    *FIRST[5:7],
)


def cost(path: str) -> tuple[float, int]:
    """Returns the CPU seconds and the peak MiB of one answer from nothing."""
    command = ["ctffs", "cat", TRACE, path, "-o", "nocache"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return used.ru_utime + used.ru_stime, used.ru_maxrss // 1024


def serial_share(path: str) -> float:
    """Returns the share of the instructions that run outside the jobs of the thread pool."""

    def count(option: str) -> int:
        command = f"ctffs cat {TRACE} '{path}' -o nocache 2>&1 >/dev/null"
        log = output(f"valgrind --tool=callgrind --callgrind-out-file=profile {option} {command}")
        return int(re.search(r"Collected : (\d+)", log)[1])

    return 1 - count("--toggle-collect=run_queued") / count("")


def first_questions() -> None:
    columns = ("CPU, ms", "cost", "peak MiB", "serial share", f"predicted gain on {CORES} cores")
    heading("From nothing", "path", *columns)
    for path in FIRST:
        pairs = [(cost(path), cost(FIRST[0])) for _ in range(2 * RUNS + 1)]
        share = serial_share(path)
        row(
            f"`{path}`",
            f"{1000 * statistics.median(ours[0] for ours, _ in pairs):.0f}",
            f"{statistics.median(ours[0] / text[0] for ours, text in pairs):.2f}",
            max(ours[1] for ours, _ in pairs),
            f"{share:.0%}",
            f"{1 / (share + (1 - share) / CORES):.1f}",
        )


@contextlib.contextmanager
def server() -> Iterator[Path]:
    """Mounts the trace, and gives the server's directory in /proc."""
    with subprocess.Popen(["ctffs", "-f", TRACE, "mnt", "-o", "nocache"]) as process:
        try:
            while process.poll() is None and not os.path.ismount("mnt"):
                time.sleep(0.01)
            yield Path(f"/proc/{process.pid}")
        finally:
            unmount()


def cpu_seconds(process: Path) -> float:
    return sum(int(task.read_text().split()[0]) for task in process.glob("task/*/schedstat")) / 1e9


def duckdb_seconds(query: str) -> float:
    """The query runs several times in one process, so its start does not count."""
    script = ".timer on\n" + f"{query};\n" * (2 * RUNS + 1)
    log = subprocess.run(["duckdb"], input=script, capture_output=True, text=True, check=True)
    times = re.findall(r"user ([\d.]+) sys ([\d.]+)", log.stdout)
    return statistics.median(float(user) + float(system) for user, system in times)


def later_questions() -> None:
    times: dict[str, list[float]] = {path: [] for path in LATER}
    for _ in range(RUNS):
        with server() as process:
            Path("mnt/overview.txt").read_bytes()
            for path in LATER:
                before = cpu_seconds(process)
                Path("mnt", path).read_bytes()
                times[path].append(cpu_seconds(process) - before)
    for kind in ("syscall", "state"):
        output(f"ctffs cat {TRACE} spans/{kind}/all.parquet >{kind}.parquet")
    heading("After overview.txt, on one mount", "path", "CPU, ms", "DuckDB, ms")
    for path, query in LATER.items():
        peer = f"{1000 * duckdb_seconds(query):.0f}" if query and shutil.which("duckdb") else "-"
        row(f"`{path}`", f"{1000 * statistics.median(times[path]):.0f}", peer)


def list_root(paths: tuple[str, ...]) -> tuple[float, int]:
    """Returns the seconds of `ls -l` beside a reader of each path, and the server's peak MiB."""
    with server() as process:
        readers = [
            subprocess.Popen(["cat", f"mnt/{path}"], stdout=subprocess.DEVNULL) for path in paths
        ]
        time.sleep(0.1 if paths else 0)
        elapsed = seconds("ls -l mnt")
        for reader in readers:
            if reader.wait():
                raise subprocess.CalledProcessError(reader.returncode, reader.args)
        return elapsed, int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) >> 10


def many_readers() -> None:
    alone = statistics.median(list_root(())[0] for _ in range(RUNS))
    times, peaks = zip(*(list_root(MIXED) for _ in range(RUNS)), strict=True)
    print(
        f"\n`ls -l` takes {alone:.2f} s alone, and {ratio(statistics.median(times), alone)} times"
        f" that beside {len(MIXED)} cold readers, with which the server peaks at {max(peaks)} MiB."
    )


def questions() -> None:
    output(f"tar -xf '{CORPUS}/recorded/{TRACE}.tar.xz'")
    first_questions()
    later_questions()
    many_readers()
