"""Those who make a call together: one process, or the ranks of a communicator.

Ranks must make the same calls, or some wait for ever. So whatever one raises, all raise.
"""

from __future__ import annotations

import functools
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from ctypes import byref, c_void_p
from typing import Any

import numpy as np

from ._library import EXCEPTIONS, DeviceError, Error, InputError, OutOfMemoryError, call, library
from ._mpi import check_communicator, check_running, mpi4py, mpi_library

# Those that terminals, timers and batch systems send.
HELD_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM, signal.SIGUSR1, signal.SIGUSR2)

# Other ranks raise the first of these that fits, or else an Error.
SHARED_KINDS = (*EXCEPTIONS.values(), KeyboardInterrupt, TypeError, ValueError, MemoryError, ImportError)


class Team:
    """This class itself is a process on its own."""

    handle: int | None = None  # a cgsolve_ranks
    place = 0  # among the ranks on this machine

    def together(self) -> AbstractContextManager[None]:
        """Brackets a call. It may be nested."""
        return nullcontext()

    def in_library(self) -> AbstractContextManager[None]:
        """Brackets the library's collective calls, which no rank enters if another has failed."""
        return nullcontext()

    def on_any_rank(self, holds: bool) -> bool:
        return holds

    def interrupted(self) -> bool:
        return False

    def destroy_solver(self, handle: c_void_p) -> None:
        library.cgsolve_solver_destroy(handle)

    def count_open(self, change: int) -> None:
        """Counts the solvers that haven't been closed."""


ALONE = Team()


class Agreement:
    """Shares exceptions among the ranks of a communicator."""

    def __init__(self, comm: Any) -> None:
        self.comm = comm
        self.signalled: BaseException | None = None  # what a signal's handler raised
        self.library_failed = False  # so that its ranks may have lost touch
        self._shared = False  # all ranks are on their way out, with an exception
        self._depth = 0

    def _run_handler(self, handler: Callable[..., object], *arguments: object) -> None:
        try:
            handler(*arguments)
        except BaseException as exception:
            self.signalled = exception

    @contextmanager
    def _signals_held(self) -> Iterator[None]:
        """A handler's exception could come between any two steps, so it waits for the next agreement."""
        held = threading.current_thread() is threading.main_thread() and self._depth == 0
        handlers = {
            number: handler for number in HELD_SIGNALS if held and callable(handler := signal.getsignal(number))
        }
        wrappers = {number: functools.partial(self._run_handler, handler) for number, handler in handlers.items()}
        try:
            self._depth += 1
            for number, wrapper in wrappers.items():
                signal.signal(number, wrapper)
            yield
        finally:
            self._depth -= 1
            for number, wrapper in wrappers.items():
                if signal.getsignal(number) is wrapper:
                    signal.signal(number, handlers[number])
            if self._depth == 0:
                self._shared = False
                self._raise_signalled()

    def _raise_signalled(self) -> None:
        try:
            if self.signalled is not None:
                raise self.signalled
        finally:
            self.signalled = None

    def _first_failure(self, own: BaseException | None) -> BaseException | None:
        """A likeness of the lowest rank's exception."""
        lowest = np.array([self.comm.size if own is None else self.comm.rank], np.intc)
        self.comm.Allreduce(mpi4py().IN_PLACE, lowest, mpi4py().MIN)
        rank = int(lowest[0])
        if rank == self.comm.size:
            return None
        self._shared = True
        kind: type[BaseException] = next((kind for kind in SHARED_KINDS if isinstance(own, kind)), Error)
        words = str(own) if type(own) is kind else f"{type(own).__name__}: {own}"
        first: tuple[type[BaseException], str] = self.comm.bcast((kind, words), rank)
        kind, words = first
        self.library_failed |= kind in (DeviceError, OutOfMemoryError)
        return kind(f"{words} (on rank {rank})".lstrip())

    def check(self) -> None:
        """Raises if any rank has failed. It meets whichever agreement that rank has reached."""
        self._raise_signalled()
        if failure := self._first_failure(None):
            raise failure

    @contextmanager
    def block(self) -> Iterator[None]:
        with self._signals_held():
            try:
                yield
                self.check()
            except BaseException as exception:
                if not self._shared:
                    self._first_failure(exception)
                raise


class Ranks(Team):
    """It is kept with its communicator, so that solvers connect only once, and each rank may collect its own
    whenever it likes. Only freeing the communicator and closing solvers, which all do alike, can end it.
    """

    def __init__(self, comm: Any) -> None:
        self._agreement = agreement = Agreement(comm)
        self._lock = threading.RLock()
        self._busy = False
        self._holders = 1  # the communicator, and the open solvers
        handle = c_void_p()
        with agreement.block():
            create = mpi_library().cgsolve_mpi_ranks_create_f
            agreement.check()
            call(create, comm.py2f(), byref(handle))
            machine = comm.Split_type(mpi4py().COMM_TYPE_SHARED, comm.rank)
            self.handle, self.place = handle.value, machine.rank
            machine.Free()
            agreement.comm = comm.Dup()

    @contextmanager
    def together(self) -> Iterator[None]:
        with self._lock:
            if self._busy:
                raise InputError("a monitor or a signal handler can't use the communicator of the call that it is in")
            check_running()
            with self._agreement.block() if self.handle else nullcontext():
                yield

    @contextmanager
    def in_library(self) -> Iterator[None]:
        self._agreement.check()
        try:
            self._busy = True
            yield
        finally:
            self._busy = False

    def on_any_rank(self, holds: bool) -> bool:
        self._agreement.check()
        return bool(self._agreement.comm.allreduce(holds, mpi4py().LOR))

    @property
    def reusable(self) -> bool:
        return not self._agreement.library_failed

    def interrupted(self) -> bool:
        return self._agreement.signalled is not None

    def destroy_solver(self, handle: c_void_p) -> None:
        with self._lock:
            super().destroy_solver(handle)

    def count_open(self, change: int) -> None:
        with self._lock:
            self._holders += change
            if self._holders == 0 and not mpi4py().Is_finalized():
                library.cgsolve_ranks_destroy(self.handle)
                self.handle = None
                self._agreement.comm.Free()


@functools.cache
def ranks_key() -> int:
    return int(mpi4py().Comm.Create_keyval(delete_fn=lambda comm, key, ranks: ranks.count_open(-1)))


def team_of(comm: Any) -> Team:
    if comm is None:
        return ALONE
    check_communicator(comm)
    ranks: Ranks | None = comm.Get_attr(ranks_key())
    if ranks is None or not ranks.reusable:
        ranks = Ranks(comm)
        comm.Set_attr(ranks_key(), ranks)
    return ranks
