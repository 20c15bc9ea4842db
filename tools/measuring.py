"""What the benchmarks share: running a command for its time and memory, and counting instructions."""
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float  # Of processor time, with that of its children.
    megabytes: float


def cost(*command: object, allowed: tuple[int, ...] = (0,)) -> Cost:
    """A child's peak starts from this process's size, so measure memory before reading large files."""
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in allowed:
            errors.seek(0)
            sys.exit(f"{Path(str(command[0])).name} failed: {' '.join(errors.read().split())[:300]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def defined_names(module: Path) -> set[str]:
    with module.open() as lines:
        return {found[1] for line in lines if (found := re.match(r"define .*?@([\w.$]+)\(", line))}


def instruction_counts(assembly: Path, names: set[str]) -> dict[str, int]:
    counts: dict[str, int] = {}
    current = None
    with assembly.open() as lines:
        for line in lines:
            code = line.split("//")[0].rstrip()
            start = re.match(r"([\w.$]+):", line) or re.search(r"\.(?:func|entry)\b.*?([\w$]+)\(\)?$", code)
            if start and start[1] in names:
                current = start[1]
                counts[current] = 0
            elif current and re.match(r"\s+[A-Za-z@]", line):
                counts[current] += 1
    return counts
