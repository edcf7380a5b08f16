"""Durations and moments, as people type and read them."""

import re
import time
from datetime import UTC, datetime

from tamis.errors import UsageError

DAY = 86_400
_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_PART = r"(\d+\.?\d*|\.\d+)\s*(min|[smhdw]?)\s*"

When = str | float | datetime


def duration(value: str | float) -> float:
    """Seconds, from a number or from a text such as 15m or 1h30m."""
    if isinstance(value, int | float):
        return float(value)
    text = value.strip().lower()[:40]
    if not re.fullmatch(f"(?>{_PART})+", text):
        raise ValueError("must be a number of seconds or a time such as 15m, 2h or 7d")
    return sum(float(count) * _UNITS[unit] for count, unit in re.findall(_PART, text))


def moment(when: When) -> float:
    """A Unix time, from a date and time (UTC unless it says otherwise) or from an age: 7d."""
    if isinstance(when, int | float):
        return float(when)
    try:
        if isinstance(when, str) and when.strip().lower().endswith((*"smhdw", "min")):
            return max(0.0, time.time() - duration(when))
        at = datetime.fromisoformat(when.strip()) if isinstance(when, str) else when
    except ValueError as error:
        raise UsageError(
            f"{when!r} is not a time. Use 2027-01-31, 2027-01-31T08:00 or an age such as 7d."
        ) from error
    return at.replace(tzinfo=at.tzinfo or UTC).timestamp()


def iso(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
