"""Starting processes, ending them, and reading what they cost."""

import contextlib
import os
import re
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.harness.checks import require

REPOSITORY = Path(__file__).parents[2]


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_mb: float
    output: str


def run_to_end(command, environment, folder=REPOSITORY):
    peaks, ended = [0.0], threading.Event()

    # The peak that wait4 reports would include this process's own, which a child inherits.
    def watch_memory():
        while not ended.wait(0.05):
            peaks.append(peak_mb(process.pid))

    began = time.perf_counter()
    with _spawned(command, environment, folder, subprocess.PIPE) as process:
        threading.Thread(target=watch_memory, daemon=True).start()
        output = process.communicate()[0].decode()
        seconds = time.perf_counter() - began
        ended.set()
    require(process.returncode == 0, f"{command} ended with status {process.returncode}:\n{output}")
    return Finished(seconds, max(peaks), output)


@contextlib.contextmanager
def in_background(command, environment, log, folder=REPOSITORY):
    with log.open("a") as output, _spawned(command, environment, folder, output) as process:
        try:
            yield process
        except Exception as error:
            if not hasattr(error, "__notes__"):  # processes that run together share a log
                error.add_note(f"The log ends:\n{log.read_text()[-1500:]}")
            raise


@contextlib.contextmanager
def _spawned(command, environment, folder, output):
    process = psutil.Popen(
        [str(part) for part in command],
        cwd=folder,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            process.terminate()
            with contextlib.suppress(psutil.TimeoutExpired):
                process.wait(6)
            signal_group(process, signal.SIGKILL)
            process.wait()


def signal_group(process, number):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def family(process):
    return [process, *process.children(recursive=True)]


def cpu_seconds(processes):
    """Of these and all their descendants. One that has exited is in its parent's count."""
    while True:
        # When one exits in mid-count its time moves to a parent that was already read, so start again.
        with contextlib.suppress(psutil.NoSuchProcess):
            return sum(sum(member.cpu_times()[:4]) for process in processes for member in family(process))
        require(all(process.is_running() for process in processes), "A measured process has died.")


def peak_mb(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        if found := re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * 1024 / 1e6
    return 0.0


def scoring_processes(supervisor):
    return [child for child in supervisor.children() if "scoring" in child.cmdline()]
