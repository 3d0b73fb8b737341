import pytest
from lxml import html

from bot import charts

KINDS = (charts.bars, charts.columns, charts.lines)


@pytest.mark.parametrize("draw", KINDS)
def test_names_stay_text(draw):
    chart = html.fromstring(draw(["<b>"], {'"><i>': [1], "<u>": [2]}, title='"><script>'))
    assert not chart.xpath("//b | //u | //script | //*[@style]")
    assert "<b>, <u>: 2" in chart.text_content()


@pytest.mark.parametrize("draw", KINDS)
@pytest.mark.parametrize(("categories", "series"), [([], {}), ([], {"a": []}), (["x"], {"a": [0]})])
def test_nothing_to_show_is_an_empty_plot(draw, categories, series):
    assert html.fromstring(draw(categories, series, title="None")).xpath("//svg/@aria-label") == [
        "None"
    ]


def test_columns_are_stacked_in_proportion():
    chart = html.fromstring(charts.columns(["x"], {"a": [10], "b": [30]}, title="Mix"))
    (low_top, low), (high_top, high) = (
        (float(box.get("y")), float(box.get("height"))) for box in chart.xpath("//rect")
    )
    assert high == pytest.approx(3 * low, abs=0.3)
    assert high_top + high == pytest.approx(low_top, abs=0.2)
