"""Counters and timestamps: the parts of a line that differ at each fetch and say nothing."""

import re
import time

from tamis.times import DAY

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
_MINUTE = re.compile(r"(?<!\d)\d?\d[:h](\d\d)(?::\d\d)?(?!\d)")
_DAY = re.compile(
    r"(?<!\d)(?:\d{4}\D{1,2}\d\d?\D{1,2}\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}"
    r"|\d\d?(?:er|st|nd|rd|th|\.)? (?:de )?[^\s\d]+ (?:de )?\d{4}|\b[^\W\d]+\.? \d\d?, \d{4})(?!\d)"
)
_MONTH_NAME = re.compile(r"[^\W\d]{3,}")
_NOW = "\ue001"
_WEEKDAY = re.compile(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun|mittwoch"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|\w{2,6}dag|(?:lun|mar|mercre|jeu|vendre|same)di"
    r"|dimanche|\w+dì|sabato|domenica|lunes|martes|miércoles|jueves|viernes|sábado|domingo"
    r"|\w+-feira|понедельник|вторник|среда|четверг|пятница|суббота|воскресенье"
    rf"|ال[اأإ]ثنين|الثلاثاء|الأربعاء|الخميس|الجمعة|السبت|الأحد)[.,،]? (?={_NOW})"
    rf"|(?<={_NOW})[日일]? ?(?:(?:星期|周)\w|\w曜日|\w요일|[(（]\w[)）])",
    re.IGNORECASE,
)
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
# Each of those holds one of these, which are many times quicker to look for.
_COUNTER_SIGNS = (" ago", "visit", "view", "hits", " online", " today", " so far", " times", "ال")


def steady(line: str) -> str:
    """The line without its counters and timestamps. Its other numbers and dates stay."""

    def unless_stamp(date: re.Match[str]) -> str:
        start = date.start()
        return (
            "" if start < LABEL_CHARACTERS and _STAMP_LABEL.fullmatch(line, 0, start) else date[0]
        )

    line = " ".join(line.split())
    if any(map(line.casefold().__contains__, _COUNTER_SIGNS)):
        line = _COUNTERS.sub("", line)
    return _DATE.sub(unless_stamp, line) if _STAMP_LABEL.match(line) else line


def without_fetch_time(line: str, moment: float, other: float) -> str:
    """The line with a sign in the place of the time of its fetch, and in a short one of the day.

    `other` is the moment of the fetch that it is compared with. A day or a month's name that the
    two share stays, since a difference there is an edit. A time with no seconds needs the day
    beside it, since it would often match by chance.
    """

    def unless_clock(date: re.Match[str]) -> str:
        return _NOW if _shows_time(date[0], moment) else date[0]

    def unless_today(day: re.Match[str]) -> str:
        if not _shows_day(day[0], moment):
            return day[0]
        months = {each.tm_mon for at in (moment, other) for each in _local_days(at)}
        return _NOW + "".join(_MONTH_NAME.findall(day[0]) if len(months) == 1 else ())

    def unless_minute(clock: re.Match[str]) -> str:
        return _NOW if _is_near(60 * int(clock[1]) + 30, moment) else clock[0]

    if _CLOCK.search(line):
        line = _DATE.sub(unless_clock, line)
    if len(line) <= LABEL_CHARACTERS and _NOW in (undated := _DAY.sub(unless_today, line)):
        is_another_day = abs(moment - other) > DAY / 2
        return _MINUTE.sub(unless_minute, _WEEKDAY.sub("", undated) if is_another_day else line)
    return line


def _shows_day(date: str, moment: float) -> bool:
    """Whether it is the day of the fetch in some time zone. A month's name may be any word."""
    numbers = sorted(map(int, re.findall(r"\d+", date)))
    return any(
        numbers in ([day.tm_mday, day.tm_year], sorted(day[:3])) for day in _local_days(moment)
    )


def _local_days(moment: float) -> list[time.struct_time]:
    return [time.gmtime(moment + 3600 * hours) for hours in (-12, 0, 14)]


def _is_near(seconds: int, moment: float) -> bool:
    """`seconds` are past the hour. Time zones differ by whole half hours."""
    return (seconds - moment + CLOCK_SLACK_SECONDS) % 1800 <= 2 * CLOCK_SLACK_SECONDS


def _shows_time(date: str, moment: float) -> bool:
    """Whether a date and time is that of the fetch in some time zone. A deadline is not.

    With no date, it needs two digits for its hour, which a duration seldom has.
    """
    if not (clock := _CLOCK.search(date)):
        return False
    days = {day.tm_mday for day in _local_days(moment)}
    others = set(map(int, re.findall(r"\d{1,4}", date.replace(clock[0], " "))))
    is_today = bool(days & others) if others else len(clock[0]) == len("00:00:00")
    return is_today and _is_near(60 * int(clock[1]) + int(clock[2]), moment)
