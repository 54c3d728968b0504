"""The callbacks through which a long call sees Ctrl-C and the user's monitor."""

import ctypes
from collections.abc import Callable, Generator
from ctypes import c_char_p, c_void_p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _structs


class Progress(NamedTuple):
    iteration: int  # over all attempts
    relative_residual: float
    relative_goal: float
    attempt: int  # from 1
    x: NDArray[np.float64] | None  # a copy on the host, with monitor_x=True


def read_progress(address: int, rows: int) -> Progress:
    raw = _structs.Progress.from_address(address)
    x = np.ctypeslib.as_array((ctypes.c_double * rows).from_address(raw.x)).copy() if raw.x else None
    return Progress(raw.iteration, raw.relative_residual, raw.relative_goal, raw.attempt, x)


class Watch:
    """C callbacks that ask to stop once Python has raised something, and keep that for later.

    Python raises KeyboardInterrupt as soon as its code runs again. In a function, that is before any `try`,
    and ctypes would drop the exception. So the callbacks resume a generator, which is inside its `try`.
    """

    def __init__(self, rows: int = 0, interrupted: Callable[[], bool] = lambda: False) -> None:
        self._interrupted = interrupted
        self.monitor: Callable[[Progress], object] | None = None
        self.running = False
        self.raised: BaseException | None = None
        turns = self._turns(rows)
        next(turns)
        # `send` takes only the first argument: a cgsolve_progress, or the name of a step of the set-up.
        self._callbacks = [ctypes.CFUNCTYPE(ctypes.c_int, first)(turns.send) for first in (c_void_p, c_char_p)]
        self.address, self.setup_address = (c_void_p.from_buffer(each).value for each in self._callbacks)

    def _turns(self, rows: int) -> Generator[bool, int | bytes, None]:
        while True:
            try:  # Of two signals that arrive together, the second is raised while the first is being kept.
                while True:
                    try:
                        stop = self.raised is not None
                        while True:
                            argument = yield stop
                            stop = self.raised is not None or self._interrupted() or self._ask_monitor(argument, rows)
                    except GeneratorExit:
                        return
                    except BaseException as exception:
                        self._keep(exception)
            except BaseException as exception:
                self._keep(exception)

    def _keep(self, exception: BaseException) -> None:
        # Without the generator's frame: clearing a traceback's frames, as unittest does, would end it.
        trace = exception.__traceback__
        self.raised = exception.with_traceback(trace and trace.tb_next)

    def _ask_monitor(self, argument: int | bytes, rows: int) -> bool:
        return (
            isinstance(argument, int) and self.monitor is not None and bool(self.monitor(read_progress(argument, rows)))
        )

    def run(
        self, function: Callable[..., object], *arguments: object, monitor: Callable[[Progress], object] | None = None
    ) -> None:
        """Calls a function that may call back, and then raises what was kept."""
        try:
            self.running, self.raised, self.monitor = True, None, monitor
            function(*arguments)
        finally:
            self.running = False
            self.finish()

    def finish(self) -> None:
        """Raises what was kept."""
        raised, self.raised, self.monitor = self.raised, None, None
        try:
            if raised is not None:
                raise raised
        finally:
            del raised  # or its traceback would hold it, and the caller's arrays, in a cycle
