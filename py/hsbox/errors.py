"""Failures that a user can act on. Each kind has its own exit code."""

PARTIAL_PREFIX = ".partial-"  # of a file that is still being written; messages give the name without it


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


def require_known_version(source: object, version: float, newest: int) -> None:
    """Refuse what a later hsbox has stored, which this one might read wrongly."""
    if version > newest:
        raise InputError(f"{source} has format version {version:g}, from a newer hsbox.", "Update hsbox.")


def explain(error: BaseException) -> HsboxError:
    """Any failure as one with a cause and a remedy."""
    if isinstance(error, HsboxError):
        return error
    if isinstance(error, OSError):
        where = f": {error.filename}".replace(PARTIAL_PREFIX, "") if error.filename else ""
        return StorageError(f"{error.strerror or error}{where}.", "Check the path, its permissions and the free space.")
    if isinstance(error, MemoryError):
        return InputError("The job needs more memory than this computer has.", "Try a smaller region or file.")
    return HsboxError(
        f"hsbox failed unexpectedly ({type(error).__name__}: {error}).",
        "Please report this. HSBOX_DEBUG=1 shows the details, and the station keeps them in its log.",
    )
