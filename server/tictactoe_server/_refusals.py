"""Why a call gets no answer."""


class RefusalError(Exception):
    """A reason from the contract, and a sentence for the caller."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message


def overloaded(cause: str) -> RefusalError:
    return RefusalError("OVERLOADED", f"{cause}; try again shortly.")


def caller_gone() -> RefusalError:
    return RefusalError("CANCELLED", "The caller has gone.")
