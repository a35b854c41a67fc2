"""Time a command against an emulator that runs in this process."""

import gc
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from factoryctl.emulator import Emulator, Settings
from factoryctl.emulator.server import serve

SUBSCRIPTION = "11111111-1111-1111-1111-111111111111"
LATENCY = 0.1


@dataclass(frozen=True)
class Sample:
    seconds: float
    mebibytes: float
    requests: float
    throttled: float
    code: float


def median(samples: Sequence[Sample]) -> Sample:
    return Sample(
        *(statistics.median(values) for values in zip(*(vars(one).values() for one in samples), strict=True))
    )


@dataclass(frozen=True)
class Service:
    emulator: Emulator
    url: str
    certificate: Path
    scratch: Path

    @property
    def environment(self) -> dict[str, str]:
        """Nothing of the caller's, so that no real sign-in or setting can play a part."""
        return {"PATH": os.defpath, "HOME": str(self.scratch), "SSL_CERT_FILE": str(self.certificate)}

    @contextmanager
    def set_to(self, **changes: object) -> Iterator[None]:
        settings = self.emulator.settings
        earlier = {name: getattr(settings, name) for name in changes}
        try:
            for name, value in changes.items():
                setattr(settings, name, value)
            yield
        finally:
            for name, value in earlier.items():
                setattr(settings, name, value)

    def refill_buckets(self) -> None:
        clock = self.emulator.clock
        self.emulator.clock = lambda: clock() + 60

    def measure(
        self, command: Sequence[object], folder: Path, env: Mapping[str, str], codes: Sequence[int] = (0,)
    ) -> Sample:
        """Wall time, the peak of the whole process tree's resident memory, and calls to Resource Manager."""
        self.emulator.log.clear()
        self.refill_buckets()
        gc.collect()
        gc.freeze()  # or collections of this process's data would add to the emulator's latency
        peak, ended = 0, threading.Event()

        def watch(process: psutil.Process) -> None:
            nonlocal peak
            while not ended.wait(0.05):
                with suppress(psutil.Error):
                    # A set, since a child that has yet to load its program reports its parent's memory.
                    sizes = {one.memory_info() for one in (process, *process.children(True))}
                    peak = max(peak, sum(one.rss for one in sizes))

        with tempfile.TemporaryFile() as output:
            began = time.perf_counter()
            process = psutil.Popen(
                list(map(str, command)),
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            threading.Thread(target=watch, args=[process], daemon=True).start()
            _, status = os.waitpid(process.pid, 0)
            seconds = time.perf_counter() - began
            ended.set()
            if (code := os.waitstatus_to_exitcode(status)) not in codes:
                output.seek(0)
                raise SystemExit(f"{command} failed:\n{output.read().decode()[-3000:]}")
        calls = [entry for entry in self.emulator.log if entry.path.startswith("/subscriptions/")]
        return Sample(seconds, peak / 2**20, len(calls), sum(entry.status == 429 for entry in calls), code)


@contextmanager
def service() -> Iterator[Service]:
    emulator = Emulator(Settings(latency=LATENCY, page_size=50, keep_log=True))
    with tempfile.TemporaryDirectory() as scratch, serve(emulator, tls=True) as server:
        assert server.certificate
        yield Service(emulator, server.url, server.certificate, Path(scratch))
