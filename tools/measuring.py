"""What the benchmarks share: running a command for its time and memory, and counting instructions."""
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float  # Of processor time, with that of its children.
    megabytes: float


# A child's peak memory starts from its parent's, so a small process of its own starts each command.
LAUNCHER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def cost(*command: object, allowed: tuple[int, ...] = (0,)) -> Cost:
    launch = [sys.executable, "-I", "-S", "-c", LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True, errors="replace", check=False)
    figures = done.stdout.split()
    if not figures or int(figures[0]) not in allowed:
        sys.exit(f"{Path(str(command[0])).name} failed: {' '.join(done.stderr.split())[:300]}")
    return Cost(float(figures[1]), float(figures[2]))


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
