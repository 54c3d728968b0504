"""The callbacks of a long call: through them it sees Ctrl-C, and runs the caller's monitor and operators."""

import ctypes
from collections.abc import Callable, Generator, Mapping
from ctypes import CFUNCTYPE, c_char_p, c_int, c_int64, c_void_p
from typing import Any, NamedTuple

from numpy.typing import NDArray

from . import _structs
from ._arrays import NUMPY, REAL
from ._library import Error


class ProgressFields(NamedTuple):
    iteration: int  # over all attempts
    relative_residual: float
    relative_goal: float
    attempt: int  # from 1
    x: NDArray[Any] | None  # a copy on the host, with monitor_x=True


class Progress(ProgressFields):
    column: int = 0  # of b. It is outside the tuple, which callers unpack.


def read_progress(address: int, rows: int, dtype: str) -> Progress:
    raw = _structs.Progress.from_address(address)
    x = NUMPY.at_address(raw.x, rows, dtype).copy() if raw.x else None
    progress = Progress(raw.iteration, raw.relative_residual, raw.relative_goal, raw.attempt, x)
    progress.column = raw.column
    return progress


class Application(ctypes.Structure):
    """The arguments of a cgsolve_apply."""

    _fields_ = _structs.members(c_void_p, "x y stream")


Handlers = Mapping[str, Callable[[Any], object]]


class Watch:
    """C callbacks that ask to stop once Python has raised something, and keep that for later.

    Python raises KeyboardInterrupt as soon as its code runs again. In a function, that is before any `try`,
    and ctypes would drop the exception. So the callbacks resume a generator, which is inside its `try`.
    """

    def __init__(self, rows: int = 0, interrupted: Callable[[], bool] = lambda: False, dtype: str = REAL) -> None:
        self._rows, self._interrupted, self._dtype = rows, interrupted, dtype
        self.monitor: Callable[[Progress], object] | None = None
        self._handlers: Handlers = {}
        self.running = False
        self.raised: BaseException | None = None
        self._callbacks: list[object] = []
        # `send` takes only the first argument: a cgsolve_progress, or the name of a step of the set-up.
        send = self._sender(self._should_stop)
        self.address, self.setup_address = (self._hold(CFUNCTYPE(c_int, first)(send)) for first in (c_void_p, c_char_p))

    def column_callback(self, name: str) -> int | None:
        """The address of a function that passes its column to the handler of that name."""
        return self._hold(CFUNCTYPE(None, c_int64)(self._sender(lambda column: self._handlers[name](column))))

    def apply_callback(self, name: str) -> int | None:
        """The address of a cgsolve_apply that passes an Application to the handler of that name.

        Three arguments must reach `send` with no Python code on the way. So ctypes calls a class that packs them.
        To make an int of the instance, it gets `__index__`, which is the generator's answer, and calls that.
        """
        send = self._sender(lambda application: self._handlers[name](application), ((0).__index__, (1).__index__))
        packer = type("Application", (Application,), {"__index__": property(send)})
        return self._hold(CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)(packer))

    def _hold(self, callback: Any) -> int | None:
        self._callbacks.append(callback)
        return c_void_p.from_buffer(callback).value

    def _sender(self, work: Callable[[Any], object], answers: tuple[Any, Any] = (0, 1)) -> Callable[[Any], Any]:
        turns = self._turns(work, *answers)
        next(turns)
        return turns.send

    def _turns(self, work: Callable[[Any], object], go_on: Any, stop: Any) -> Generator[Any, Any, None]:
        while True:
            try:  # Of two signals that arrive together, the second is raised while the first is being kept.
                while True:
                    try:
                        answer = go_on if self.raised is None else stop
                        while True:
                            argument = yield answer
                            answer = stop if self.raised is not None or work(argument) else go_on
                            argument = None
                    except BaseException as exception:
                        if isinstance(exception, GeneratorExit) and not self.running:
                            return
                        self._keep(exception)
            except BaseException as exception:
                self._keep(exception)

    def _keep(self, exception: BaseException) -> None:
        # Without the generator's frame: clearing a traceback's frames, as unittest does, would end it.
        trace = exception.__traceback__
        self.raised = exception.with_traceback(trace and trace.tb_next)

    def _should_stop(self, argument: int | bytes) -> object:
        return self._interrupted() or (
            isinstance(argument, int)
            and self.monitor is not None
            and self.monitor(read_progress(argument, self._rows, self._dtype))
        )

    def run(
        self,
        function: Callable[..., object],
        *arguments: object,
        monitor: Callable[[Progress], object] | None = None,
        handlers: Handlers | None = None,
    ) -> None:
        """Calls a function that may call back, and then raises what was kept."""
        try:
            self.running, self.raised, self.monitor, self._handlers = True, None, monitor, handlers or {}
            function(*arguments)
        except Error:
            if self.raised is None:  # or else this only reports that a callback failed
                raise
        finally:
            self.running = False
            self.finish()

    def finish(self) -> None:
        """Raises what was kept."""
        raised, self.raised, self.monitor, self._handlers = self.raised, None, None, {}
        try:
            if raised is not None:
                raise raised
        finally:
            del raised  # or its traceback would hold it, and the caller's arrays, in a cycle
