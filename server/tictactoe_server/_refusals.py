"""Why a call gets no answer."""

import random

_USUAL_RETRY_SECONDS = 0.5
_LONGEST_RETRY_SECONDS = 10.0


class RefusalError(Exception):
    """A reason from the contract, a sentence for the caller, and when it may try again."""

    def __init__(self, reason: str, message: str, retry_seconds: float | None = None) -> None:
        super().__init__(message)
        self.reason, self.message, self.retry_seconds = reason, message, retry_seconds


def overloaded(cause: str, backlog_seconds: float = 0.0) -> RefusalError:
    """The waits differ, so that callers who are refused together do not return together."""
    seconds = min(max(backlog_seconds, _USUAL_RETRY_SECONDS), _LONGEST_RETRY_SECONDS)
    return RefusalError(
        "OVERLOADED", f"{cause}; try again shortly.", seconds * random.uniform(0.5, 1)
    )


def deadline_passed() -> RefusalError:
    return RefusalError("DEADLINE_EXCEEDED", "The call's deadline passed before its answer.")


def caller_gone() -> RefusalError:
    return RefusalError("CANCELLED", "The caller has gone.")


def drop_frames(error: BaseException) -> None:
    """They would keep the request alive, in a cycle."""
    error.__traceback__ = error.__context__ = None
