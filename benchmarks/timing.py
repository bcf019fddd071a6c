"""Whole processes, timed, on brackets that are made for the purpose."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = [sys.executable, "-m", "superbracket"]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # peak resident memory
    busy: float = 0.0  # seconds of all cores together


def run(*words: object, cores: int | None = None) -> Run:
    """The caller must stay small, as a child's peak memory starts from its parent's."""
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    began = time.perf_counter()
    child = psutil.Popen(
        list(map(str, words)), stdout=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, chosen)
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, words))}")
    return Run(time.perf_counter() - began, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def best(*words: object, rounds: int = 3, cores: int | None = None) -> Run:
    return min((run(*words, cores=cores) for _ in range(rounds)), key=lambda each: each.seconds)


def bracket(work: Path, megapixels: float, frames: int, suffix: str = "jpg") -> list[Path]:
    """`frames` of 0 makes a dark and blurred pair."""
    folder = work / f"{megapixels}x{frames}-{suffix}"
    if not folder.exists():
        run(sys.executable, Path(__file__).with_name("shoot.py"), folder, megapixels, frames, suffix)
    return sorted(folder.iterdir())
