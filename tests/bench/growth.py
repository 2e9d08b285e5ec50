#!/usr/bin/env python3
"""Measures how CPU time and peak memory grow with a trace. Exits with 1 if a target is missed.

usage: tests/bench/growth.py [WORD]    runs the measurements whose names hold WORD
It needs 1 GB in the temporary directory. CTFFS names the program.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CTFFS = Path(os.environ.get("CTFFS", "ctffs")).resolve()
EVENTS, RUNS = 2_300_000, 3
MOST_GROWTH, MOST_MIB, MOST_MIB_WITH_MANY_THREADS = 12, 128, 256
ANSWERS = (
    "threads.tsv",
    "spans/state/names.tsv",
    "spans/syscall/names.tsv",
    "spans/syscall/why.tsv",
)


def generate(events, threads):
    trace = Path(f"trace-{events}-{threads}")
    if not trace.exists():
        trace.mkdir()
        subprocess.run(["./pipelines", trace, str(events), str(threads)], check=True)
    return trace


def start(*arguments):
    """Each run has an empty cache."""
    environment = {**os.environ, "XDG_CACHE_HOME": os.path.abspath(tempfile.mkdtemp(dir="."))}
    return subprocess.Popen([CTFFS, *arguments], stdout=subprocess.DEVNULL, env=environment)


def finish(process):
    """Returns its CPU seconds and its peak MiB."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def cost(trace, path, runs=RUNS):
    seconds, peaks = zip(*(finish(start("cat", trace, path)) for _ in range(runs)), strict=True)
    return min(seconds), max(peaks)


def growth(path):
    small, _ = cost(generate(EVENTS, 3000), path)
    large, peak = cost(generate(10 * EVENTS, 30000), path)
    figures = f"{small:.2f} s, then {large:.2f} s ({large / small:.1f} times), {peak} MiB"
    return figures, large <= MOST_GROWTH * small and peak <= MOST_MIB


def many_threads(path):
    seconds, peak = cost(generate(2 * EVENTS, 900_000), path, runs=1)
    return f"{seconds:.2f} s, {peak} MiB", peak <= MOST_MIB_WITH_MANY_THREADS


def mounted(options, paths):
    point = Path(tempfile.mkdtemp(dir="."))
    server = start("-f", generate(EVENTS, 3000), point, "-o", options)
    try:
        while not point.is_mount() and server.poll() is None:
            time.sleep(0.01)
        for path in paths:
            subprocess.run(["cat", point / path], stdout=subprocess.DEVNULL, check=True)
    finally:
        subprocess.run(["fusermount3", "-uz", point], check=False)
    seconds, peak = finish(server)
    return f"{seconds:.2f} s, {peak} MiB", peak <= MOST_MIB


def measurements():
    for path in ANSWERS:
        yield f"ten times the events: {path}", growth, (path,)
    for path in ("threads.tsv", "events/perfetto.json"):
        yield f"900,000 threads: {path}", many_threads, (path,)
    yield "a mount: all states", mounted, ("", ["spans/state/all.tsv"])
    kinds = [
        f"spans/between/syscall_entry_{call}..syscall_exit_{call},{key}/names.tsv"
        for call in ("read", "write")
        for key in ("@tid", "@cpu", "@thread")
    ]
    yield "a mount that follows: six kinds", mounted, ("follow", kinds)


def main():
    source, status = Path(__file__).resolve().with_name("pipelines.c"), 0
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        subprocess.run([os.environ.get("CC", "cc"), "-O2", "-o", "pipelines", source], check=True)
        for name, measure, arguments in measurements():
            if all(word in name for word in sys.argv[1:]):
                figures, is_met = measure(*arguments)
                print(f"{name:48} {figures}{'' if is_met else '  MISSED'}", flush=True)
                status |= not is_met
    return status


sys.exit(main())
