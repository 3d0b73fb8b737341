"""Dates as trackers and spreadsheets spell them. One without a zone is in UTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import cache, lru_cache

from bot.errors import InputError
from bot.exports.words import plain

_MAX_LENGTH = 64
_NUMBER = re.compile(r"\d++(?:[.,]\d++)?")
_ORDER_UNSTATED = re.compile(r"(?<![\d/:-])(\d\d?)[/-](\d\d?)[/-]\d{2,4}\b")
_YEAR_FIRST = re.compile(r"\D*+\d{4}")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NO_DATE = datetime(1, 1, 1, tzinfo=UTC)
_TIME = (
    r"(?:[\s,]*+(?:(?P<before>[^\W\d][^\d\s]*+(?: las?|\sm\.)?) ?)?(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d))?(?:\s?(?P<after>[^\d\s+-]++(?:\sm\.)?))?(?: (?P<offset>[+-]\d{4}))?)?"
)
# Jira's spellings in any language. A weekday may come first.
_DAY_MONTH_YEAR = re.compile(
    r"(?:\D*?,? )?(?P<day>\d\d?)[./ -]++(?:de )?(?P<month>[^\W\d]++|\d\d?\s?[月월])"
    rf"[./ -]++(?:de )?(?P<year>\d{{4}}|\d\d)(?!\d)(?: г\.)?{_TIME}"  # noqa: RUF001
)
_YEAR_MONTH_DAY = re.compile(
    rf"(?P<year>\d{{4}})[年년/.-] ?(?P<month>\d\d?)[月월/.-] ?(?P<day>\d\d?+)[日일.]?{_TIME}"
)
_ENGLISH_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_JIRA_LANGUAGES = "en cs da de es et fi fr hu is it ja ko nb nl pl pt ro ru sk sv tr uk zh zh_Hant"
# Old Bugzillas name the server's zone instead of giving its offset.
_ZONE_HOURS = {
    **{"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4},
    **{"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9},
}


def parse_date(text: str, day_first: bool | None = None) -> datetime | None:
    """None for blank text. 01/02/2024 is refused unless `day_first` says how to read it."""
    if not (text := text.strip()):
        return None
    if len(text) <= _MAX_LENGTH:
        with suppress(ValueError, ArithmeticError, OSError):
            moment = _parse(text, day_first)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    raise InputError(f"{text[:_MAX_LENGTH]!r} is not a date; write it like 2024-01-31 14:05")


def infer_day_first(dates: Iterable[str]) -> bool | None:
    """The order that a file's unambiguous dates agree on, if they do."""
    orders = {_evident_order(text) for text in dates} - {None}
    return orders.pop() if len(orders) == 1 else None


def _evident_order(text: str) -> bool | None:
    if (match := _ORDER_UNSTATED.search(text)) and max(int(match[1]), int(match[2])) > 12:
        return int(match[1]) > 12
    return None


def _parse(text: str, day_first: bool | None) -> datetime:
    with suppress(ValueError):
        if len(text) == 8 or not _NUMBER.fullmatch(text):
            return datetime.fromisoformat(text)
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    match = _DAY_MONTH_YEAR.fullmatch(text) or _YEAR_MONTH_DAY.fullmatch(text)
    if match and (moment := _from_parts(match)):
        return moment
    match = _ORDER_UNSTATED.search(text)
    if not match or int(match[1]) == int(match[2]):
        return _parse_spelled(text, day_first=not _YEAR_FIRST.match(text))
    evident = _evident_order(text)
    if (order := day_first if evident is None else evident) is None:
        raise InputError(f"{text!r} could be day first or month first; write it like 2024-01-31")
    return _parse_spelled(text, order)


def _from_number(number: float) -> datetime:
    """A spreadsheet's count of days, or seconds or milliseconds since 1970."""
    if 20_000 < number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:
        raise ValueError(number)
    return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)


def _from_parts(parts: re.Match[str]) -> datetime | None:
    """None where a word is not known, such as the name of a zone."""
    month = _month(plain(parts["month"]))
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    before, after = (_half_of_day(plain(parts[name] or "")) for name in ("before", "after"))
    if not month or (parts["after"] and after is None):
        return None
    if (half := before if after is None else after) is not None:
        hour = hour % 12 + half
    year, offset = int(parts["year"]), int(parts["offset"] or 0)
    if year < 100:
        year += 2000 if year < 69 else 1900
    zone = timezone(timedelta(minutes=offset - int(offset / 100) * 40))
    return datetime(year, month, int(parts["day"]), hour, minute, second, tzinfo=zone)


@lru_cache(maxsize=1024)
def _month(name: str) -> int | None:
    if number := re.match(r"\d++", name):
        return int(number[0])
    if name in (english := _ENGLISH_MONTHS.split()):
        return english.index(name) + 1
    months = _local_names()[0]
    # Java's versions shorten a month in different ways.
    found = {number for known, number in months if known == name} or {
        number for known, number in months if len(name) > 2 and known.startswith(name)
    }
    return found.pop() if len(found) == 1 else None


def _half_of_day(name: str) -> int | None:
    """The hours that "am" or "pm" adds, in any language."""
    if name in ("", "am", "pm"):
        return {"am": 0, "pm": 12}.get(name)
    return _local_names()[1].get(name)


@cache
def _local_names() -> tuple[set[tuple[str, int]], dict[str, int]]:
    from babel import Locale

    months, halves = {("mrz", 3)}, {"vorm": 0, "nachm": 12}
    for locale in map(Locale.parse, _JIRA_LANGUAGES.split()):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                names = locale.months[context][width]
                months |= {(plain(name), number) for number, name in names.items()}
        periods = locale.day_periods["format"]["abbreviated"]
        halves |= {plain(periods["am"]): 0, plain(periods["pm"]): 12}
    return months, halves


def _parse_spelled(text: str, day_first: bool) -> datetime:
    with suppress(ValueError):  # A spreadsheet's spelling, read ten times as fast as others.
        return datetime.strptime(text, "%d/%m/%Y %H:%M" if day_first else "%m/%d/%Y %H:%M")  # noqa: DTZ007
    from dateutil import parser

    moment = parser.parse(text, default=_NO_DATE, dayfirst=day_first, tzinfos=_zone_offset)
    if moment.year == _NO_DATE.year:
        raise ValueError(text)
    return moment


def _zone_offset(name: str | None, offset: int | None) -> int:
    return _ZONE_HOURS.get(name or "", 0) * 3600 if offset is None else offset
