from datetime import UTC, datetime

import pytest
from babel.dates import format_datetime
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.errors import InputError
from bot.exports.dates import infer_day_first, parse_date


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(
        [
            *("%Y-%m-%dT%H:%M:00.000%z", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M", "%d/%b/%y %I:%M %p"),
            *("%a, %d %b %Y %H:%M:00 %z", "%B %d, %Y %H:%M", "%d-%b-%Y %H:%M GMT"),
            *("%a %Y/%m/%d %H:%M", "%Y%m%d %H:%M"),
        ]
    ),
)
def test_every_unambiguous_spelling_gives_the_same_moment(moment, spelling):
    assert parse_date(moment.strftime(spelling)) == moment.replace(second=0, microsecond=0)


@pytest.mark.parametrize(
    "text",
    ["1706695200", "1706695200000", "45322,41666667", "2024-01-31 11:00 CET", "31/1/24 10:00"],
)
def test_counts_and_named_zones_are_read(text):
    assert parse_date(text) == datetime(2024, 1, 31, 10, tzinfo=UTC)


@pytest.mark.parametrize("text", ["yesterday", "10:00", "Mar 3", "2024", "2024-02-30", "9" * 50])
def test_what_is_not_a_whole_date_is_refused(text):
    with pytest.raises(InputError, match="is not a date"):
        parse_date(text)


def test_an_ambiguous_date_needs_the_order_of_its_neighbours():
    with pytest.raises(InputError, match="day first or month first"):
        parse_date("01-02-2024")
    assert parse_date("01-02-2024", infer_day_first(["13-02-2024", ""])).month == 2
    assert infer_day_first(["13/02/2024", "02/13/2024"]) is None


@settings(derandomize=True, deadline=None, max_examples=500)
@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(["de", "fr", "es", "pt", "it", "nl", "pl", "cs", "sv", "ru", "ja", "ko", "zh"]),
    st.sampled_from(
        [
            "dd/MMM/yy h:mm a",
            "EEE, d MMM yyyy HH:mm:00 Z",
            "d. MMMM yyyy HH:mm",
            "yyyy/MM/dd a h:mm",
        ]
    ),
)
def test_a_date_in_any_of_jira_s_languages_gives_the_same_moment(moment, language, spelling):
    text = format_datetime(moment, spelling, locale=language)
    assert parse_date(text) == moment.replace(second=0, microsecond=0), text


@pytest.mark.parametrize(
    "text",
    [
        *(
            "Mi, 6 Mrz 2024 16:12:00 +0100",
            "mer., 6 mars 2024 11:42:00 -0330",
            "06/三月/24 3:12 下午",
        ),
        *("6 de marzo de 2024 a las 15:12", "2024年3月6日 15:12", "2024. 3. 6. 오후 3:12"),
    ],
)
def test_dates_as_java_and_spreadsheets_spell_them_in_other_languages_are_read(text):
    assert parse_date(text) == datetime(2024, 3, 6, 15, 12, tzinfo=UTC)
