"""Work that waits for the cluster. It is a generator, which gives up the cloud's lock at each `yield`."""

import time
from collections.abc import Callable, Generator

Progress = Generator[None, None, None]


def wait(is_done: Callable[[], object], seconds: float) -> Generator[None, None, bool]:
    """Ask again and again, and return whether the answer came in time."""
    deadline = time.monotonic() + seconds
    while not is_done():
        if time.monotonic() > deadline:
            return False
        yield
    return True


def steps_of(action: Callable[[], object]) -> Progress:
    """An action as progress, whether it ends at once or is a generator itself."""
    if isinstance(result := action(), Generator):
        yield from result


def advance(steps: Progress) -> bool:
    """Take one step, and say whether there are more."""
    try:
        next(steps)
    except StopIteration:
        return False
    return True
