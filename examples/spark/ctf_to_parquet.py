"""Turns CTF traces into one Parquet data set, with a Spark task for each part of each trace.

Every worker must have ctffs, and must see the traces and the output directory at the same paths.
"""

import argparse
import subprocess
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pyspark.sql import SparkSession

MAGIC = b"PAR1"


@dataclass
class Task:
    command: list[str]
    output: Path


def is_whole(path: Path) -> bool:
    """A Parquet file that was written to its end has the magic number at both ends."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(MAGIC), len(MAGIC)))
        return file.read() == MAGIC


def convert(task: Task) -> str:
    """Writes one part, and returns what ctffs said about it."""
    # Spark may run a task twice at once, and its readers pass over names that start with a dot.
    draft = task.output.with_name(f".{uuid.uuid4()}")
    try:
        with draft.open("wb") as file:
            result = subprocess.run(task.command, stdout=file, stderr=subprocess.PIPE, check=False)
        message = result.stderr.decode(errors="replace").strip()
        # For a damaged trace, ctffs writes all that can be read and then exits with status 1.
        if not is_whole(draft):
            raise RuntimeError(f"{' '.join(task.command)}: {message}")
        draft.rename(task.output)
        return message
    finally:
        draft.unlink(missing_ok=True)


def plan(arguments: argparse.Namespace) -> list[Task]:
    """Makes a directory for each trace, which Spark shows as the column `trace`."""
    tasks = []
    for trace in arguments.traces:
        directory = arguments.output.resolve() / f"trace={quote(trace.name, safe='')}"
        directory.mkdir(parents=True)
        for part in range(1, arguments.parts + 1):
            path = f"{arguments.selection}/parts/{part}-of-{arguments.parts}/{arguments.file}"
            command = [arguments.ctffs, "cat", str(trace), path, "-o", "threads=1"]
            tasks.append(Task(command, directory / f"part-{part:05}.parquet"))
    return tasks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a directory that does not exist yet")
    parser.add_argument("traces", type=lambda name: Path(name).resolve(), nargs="+")
    parser.add_argument("--parts", type=int, default=16, help="the tasks for each trace")
    parser.add_argument("--selection", default="events", help="such as spans/syscall")
    parser.add_argument("--file", default="all.parquet", help="such as columns/name,@cpu.parquet")
    parser.add_argument("--ctffs", default="ctffs", help="the program's path on the workers")
    arguments = parser.parse_args()
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists already")
    if len({trace.name for trace in arguments.traces}) < len(arguments.traces):
        parser.error("two traces have the same name")
    if arguments.parts < 1:
        parser.error("--parts must be at least 1")

    tasks = plan(arguments)
    spark = SparkSession.builder.appName("ctf_to_parquet").getOrCreate()
    messages = spark.sparkContext.parallelize(tasks, len(tasks)).map(convert).collect()
    for message in sorted(set(messages) - {""}):
        print(message, file=sys.stderr)

    table = spark.read.parquet(str(arguments.output.resolve()))
    keys: list[str] = [key for key in ("trace", "name") if key in table.columns]
    for row in table.groupBy(*keys).count().orderBy(*keys).collect():
        print(*row, sep="\t")
    spark.stop()


if __name__ == "__main__":
    main()
