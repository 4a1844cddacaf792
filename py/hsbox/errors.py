"""Failures that a user can act on. Each kind has its own exit code."""


class HsboxError(Exception):
    """What went wrong and what to do about it, each as a full sentence."""

    exit_code = 1

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class InputError(HsboxError, ValueError):
    """A file, array, option or setting is wrong, ambiguous or past a limit."""

    exit_code = 2


class DeviceError(HsboxError):
    """A device is missing, silent or faulty."""

    exit_code = 3


class SafetyError(HsboxError):
    """Going on could harm the sample or the machine, or give a wrong result."""

    exit_code = 4


class StorageError(HsboxError):
    """A disk or stick is missing, full or failing."""

    exit_code = 5


class StationError(HsboxError):
    """The station is busy, out of reach, or has no job to act on."""

    exit_code = 6


class Stopped(HsboxError):
    """Someone asked the job to stop."""

    exit_code = 130
