"""What all requests share."""

import msgspec


class StrictRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An unknown field is refused, so that an older station never ignores an option of a newer client."""
