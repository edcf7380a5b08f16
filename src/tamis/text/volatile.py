"""Counters and timestamps: the parts of a line that differ at each fetch and say nothing."""

import re
import time

LABEL_CHARACTERS = 120
CLOCK_SLACK_SECONDS = 90

_DATE_PART = (
    r"(?:\d[\d,.]*+(?:st|nd|rd|th|ms|s|[TZ]|[ap]m)?|\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?"
    r"|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
    r"|mon|tue|wed|thu|fri|sat|sun|(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day"
    r"|[ap]m|utc|gmt|on|at|in|is|of)\b)"
)
_DATE = re.compile(rf"(?:{_DATE_PART}\W{{0,3}}+)++", re.IGNORECASE)
_CLOCK = re.compile(r"\d?\d:(\d\d):(\d\d)")
_STAMP_LABEL = re.compile(
    r"\W*(?:(?:(?:this )?page )?(?:was )?(?:last )?(?:generated|rendered|served|retrieved|loaded"
    r"|cached|updated?|modified|edited)(?: by \S+)?|today|(?:current|server|local) (?:date|time)"
    r"|آخر تحديث)\W*",
    re.IGNORECASE,
)
_COUNT = r"\d[\d,.]{0,15}(?:[km]\b)?"
_COUNTERS = re.compile(
    r"\b(?:\d+|an?) (?:second|minute|hour|day|week|month|year)s? ago"
    r"|\b(?:visitors?|visits|(?:page ?)?views|viewed|hits)\W{1,3}"
    rf"(?:(?:no|number|count(?:er)?|today|online)\W{{1,3}})?{_COUNT}"
    rf"|\b{_COUNT} (?:(?:page ?)?views?|visits|(?:visitors|users|people) (?:online|today|so far))\b"
    rf"|\bread {_COUNT} times(?: today)?\b"
    rf"|^{_COUNT} (?:visitors|hits)\W*$|(?:الزوار|المشاهدات|الزيارات)\W{{1,3}}{_COUNT}",
    re.IGNORECASE,
)


def steady(line: str, fetched_at: float | None = None) -> str:
    """The line without its counters and timestamps. Its other numbers and dates stay."""

    def unless_stamp(date: re.Match[str]) -> str:
        start = date.start()
        is_labelled = start < LABEL_CHARACTERS and _STAMP_LABEL.fullmatch(line, 0, start)
        is_clock = fetched_at is not None and _shows_time(date[0], fetched_at)
        return "" if is_labelled or is_clock else date[0]

    line = _COUNTERS.sub("", " ".join(line.split()))
    return _DATE.sub(unless_stamp, line)


def _shows_time(date: str, moment: float) -> bool:
    """Whether a date and time is that of the fetch in some time zone. A deadline is not.

    With no date, it needs two digits for its hour, which a duration seldom has.
    """
    if not (clock := _CLOCK.search(date)):
        return False
    # Time zones differ by whole half hours.
    apart = (60 * int(clock[1]) + int(clock[2]) - moment + CLOCK_SLACK_SECONDS) % 1800
    days = {time.gmtime(moment + 3600 * hours).tm_mday for hours in (-12, 0, 14)}
    others = set(map(int, re.findall(r"\d{1,4}", date.replace(clock[0], " "))))
    is_today = bool(days & others) if others else len(clock[0]) == len("00:00:00")
    return apart <= 2 * CLOCK_SLACK_SECONDS and is_today
