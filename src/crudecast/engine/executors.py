"""Where tasks run: in this process, in local workers, or on a Dask cluster."""

import pickle
import signal
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, as_completed
from contextlib import ExitStack
from functools import lru_cache, partial
from statistics import median_low
from typing import Any, TypeVar

import cloudpickle
import loky
from threadpoolctl import ThreadpoolController

from crudecast.engine.lifeline import exit_with_parent, lifeline
from crudecast.engine.model import Model
from crudecast.engine.record import Record
from crudecast.engine.shipping import received, shipped
from crudecast.engine.task import Outcome, Task
from crudecast.errors import InputError, flag
from crudecast.garbage import collect_seldom

T = TypeVar("T")

# Workers take a second or two to load their libraries, so shorter work never starts them.
_WORTH_SECONDS = 4.0
_SENDING_SECONDS = 0.005
"""What a batch costs the client and scheduler, which must feed every core while it runs."""
LONGEST_BATCH_SECONDS = 2.0
_LARGEST_BATCH, _LARGEST_UNTIMED_BATCH = 200, 4
_MANY = 32
_CONNECT_SECONDS = 5
_WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "8e9",  # Loading JAX would otherwise be taken for a leak.
}


class Workers:
    """Runs one walk's tasks, each on one thread so that no result depends on their number.

    Args:
        jobs: Local processes; by default one for each core.
        scheduler: A Dask scheduler's address or a Dask client, to use in their place.
    """

    def __init__(self, jobs: int | None = None, scheduler: Any = None) -> None:
        self._jobs = jobs or loky.cpu_count()
        self._scheduler = scheduler
        self._executor: Executor | None = None
        self._exits = ExitStack()
        self._cores = self._jobs
        self._latest: dict[Model, deque[float]] = defaultdict(lambda: deque(maxlen=9))
        self._count, self._total, self._longest = 0, 0.0, 0.0

    @property
    def capacity(self) -> int:
        """How many batches may be out at once: one at work on each core, and one to follow it."""
        return 2 * self._cores

    def __enter__(self) -> "Workers":
        if self._scheduler is not None:
            self._executor = self._cluster()
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        if kind and isinstance(self._executor, loky.ProcessPoolExecutor):
            self._executor.shutdown(kill_workers=True)
        self._executor = None
        self._exits.close()
        if kind and issubclass(kind, BrokenExecutor | CancelledError):
            raise InputError(
                "A worker or the scheduler was lost, perhaps for lack of memory. Run the same"
                f" command again to resume, with fewer {flag('jobs')} if it recurs."
            )

    def share(self, model: Model, left: int) -> float:
        """Say how much of a batch a task fills, when the walk has ``left`` to finish.

        Batches shrink as the work runs out, so that cores end together (guided self-scheduling).
        """
        if self._executor is None:
            return 1.0
        if not (latest := self._latest.get(model)):
            # It may be a long one, so it goes alone unless there are many for each core.
            return 1.0 if left < _MANY * self._cores else 1 / _LARGEST_UNTIMED_BATCH
        seconds = max(self._expected(left) / self.capacity, self._cores * _SENDING_SECONDS)
        return max(median_low(latest) / min(seconds, LONGEST_BATCH_SECONDS), 1 / _LARGEST_BATCH)

    def submit(self, batch: Sequence[Task], left: int) -> Future:
        """Start some tasks, of ``left`` that the walk still has to finish."""
        if self._executor is None and self._jobs > 1 and self._expected(left) > _WORTH_SECONDS:
            self._executor = loky.get_reusable_executor(
                self._jobs,
                timeout=30,
                initializer=_start_worker,
                initargs=(lifeline(),),
                env=_WORKER_ENVIRONMENT,
            )
        if self._executor is not None and (sent := self._shipped(batch)):
            return self._executor.submit(_run_shipped, sent)
        future: Future = Future()
        future.set_result(run_batch(batch))
        return future

    def for_each(
        self, job: Callable[..., T], records: Sequence[Record], *more: Any
    ) -> Iterator[tuple[Record, T]]:
        """Do a job for each series on a cluster, if there are enough to occupy it; or for none.

        A series travels once, where its tasks would each take their rows there and back.
        """
        if self._scheduler is None or self._executor is None or 2 * len(records) <= self._cores:
            return
        try:
            calls = [cloudpickle.dumps(partial(job, record, *more)) for record in records]
        except (TypeError, pickle.PicklingError):
            return  # Its tasks will name the model.
        sent = [self._executor.submit(_call, each) for each in calls]
        futures = dict(zip(sent, records, strict=True))
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    def outcomes(self, batch: Sequence[Task], future: Future) -> list[Outcome]:
        """Collect a finished batch, and learn how long such tasks take."""
        outcomes, times = future.result()
        for task, seconds in zip(batch, times, strict=True):
            self._latest[task.model].append(seconds)
        self._count, self._total = self._count + len(times), self._total + sum(times)
        self._longest = max(self._longest, *times)
        return outcomes

    def _shipped(self, batch: Sequence[Task]) -> bytes | None:
        """Pickle a batch, which Dask would search and repack. If it cannot be, it runs here."""
        try:
            return shipped(batch)
        except (TypeError, pickle.PicklingError) as error:
            if self._scheduler is None:
                return None
            raise InputError(
                f"{batch[0].model.name} cannot be sent to the cluster ({error}). Open its locks,"
                f" files and connections inside its methods, or leave out {flag('scheduler')}."
            ) from None

    def _expected(self, left: int) -> float:
        """Guess the seconds to come from the tasks so far, less the one that loaded libraries."""
        return left * (self._total - self._longest) / max(self._count - 1, 1)

    def _cluster(self) -> Executor:
        client = self._scheduler
        if isinstance(client, str):
            client = self._exits.enter_context(_connect(client))
        try:
            client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {client.scheduler.address} has no workers."
                f" Start one with `dask worker ADDRESS`, or leave out {flag('scheduler')}."
            ) from None
        self._cores = sum(client.nthreads().values())
        executor = client.get_executor(pure=False)
        self._exits.callback(executor.shutdown, wait=False)
        return executor


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            f'{flag("scheduler")} needs Dask: pip install "dask[distributed]".'
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answered at {address} within {_CONNECT_SECONDS} seconds."
            f" Check the address (tcp://HOST:PORT), or leave out {flag('scheduler')} to run here."
        ) from None


def _start_worker(line: Any) -> None:
    """Leave Ctrl-C to the parent, and do not outlive a parent that was killed."""
    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent(line)


def run_batch(batch: Sequence[Task]) -> tuple[list[Outcome], list[float]]:
    """Run tasks on one thread, and time each."""
    import scipy.linalg  # noqa: F401  Its own BLAS must be loaded before it can be limited.

    outcomes, times = [], []
    for task in batch:
        started = time.perf_counter()
        with _thread_pools(len(sys.modules)).limit(limits=1):
            outcomes.append(task.run())
        times.append(time.perf_counter() - started)
    return outcomes, times


def _run_shipped(batch: bytes) -> tuple[list[Outcome], list[float]]:
    return run_batch(received(batch))


def _call(job: bytes) -> Any:
    return pickle.loads(job)()


@lru_cache(maxsize=1)
def _thread_pools(_modules_loaded: int) -> ThreadpoolController:
    """Find the native thread pools: a slow search, repeated only after new imports."""
    return ThreadpoolController()
