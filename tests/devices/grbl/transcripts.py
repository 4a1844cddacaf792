"""Reads the recordings of real GRBL firmware in ../shared."""

import json


def read_transcript(path):
    """(seconds, kind, payload) for each record; the payload is bytes, or text for an event."""
    records = []
    for line in path.read_text().splitlines():
        if not line.startswith("#"):
            milliseconds, kind, payload = line.split(None, 2)
            records.append(
                (int(milliseconds) / 1000, kind, payload if kind == "*" else json.loads(payload).encode("latin-1"))
            )
    return records
