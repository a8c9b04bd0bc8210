import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import plane_wave, sample_covariance, table_text

from deepaoa_ros.errors import InputError
from deepaoa_ros.recordings.tables import read_table

MATRICES = [sample_covariance(np.random.default_rng(n), [plane_wave(10 * n)], 20 * n) for n in range(4)]
TEXT = table_text(MATRICES)
STAMPS = [1_700_000_000_000_000_000 + 125_000_001 * n for n in range(4)]


def read(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return list(read_table(tmp_path / "table.csv"))


def each_line(change):
    return "".join(change(line.split(",")) + "\n" for line in TEXT.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace(",", "\t"),
        TEXT.replace(",", " , "),
        TEXT.replace(",", "  "),
        TEXT.replace(",", ";").replace(".", ",").replace("field,", "field."),
        TEXT.upper(),
        "Roof, north side\n\n" + TEXT.replace("\n", "\n,,,\n\n"),
        each_line(lambda cells: ",".join(f'"{cell}"' for cell in cells)),
        each_line(lambda cells: ",".join(reversed(cells))),
        each_line(lambda cells: ",".join(cells) + ",,"),
        each_line(lambda cells: ";".join([f"{int(cells[0]):,}" if cells[0].isdigit() else cells[0], *cells[1:]])),
    ],
    ids=range(12),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, caplog):
    stamps, matrices = zip(*read(tmp_path, text), strict=True)
    assert list(stamps) == STAMPS and np.allclose(matrices, MATRICES, rtol=1e-4) and not caplog.messages


@pytest.mark.parametrize(
    "damage",
    [
        lambda cells: cells[:20],
        lambda cells: [*cells[:4], "nan", *cells[5:]],
        lambda cells: [*cells[:4], "", *cells[5:]],
        lambda cells: [*cells[:4], "7e9", *cells[5:]],
        lambda cells: [*cells[:2], "-1", *cells[3:]],
        lambda cells: ["noon", *cells[1:]],
        lambda cells: cells + cells,
    ],
)
def test_a_damaged_row_is_counted_and_skipped(tmp_path, damage, caplog):
    lines = TEXT.splitlines()
    lines[2] = ",".join(damage(lines[2].split(",")))
    assert [stamp for stamp, _ in read(tmp_path, "\n".join(lines))] == STAMPS[:1] + STAMPS[2:]
    assert len(caplog.messages) == 1 and "1 damaged of the 4 rows" in caplog.text and "line 3" in caplog.text


@given(st.integers(TEXT.index("\n") + 1, len(TEXT)), st.text(max_size=8))
def test_stray_text_costs_at_most_its_own_row(tmp_path_factory, place, stray):
    rows = read(tmp_path_factory.mktemp("table"), TEXT[:place] + stray + TEXT[place:])
    assert len({stamp for stamp, _ in rows} & set(STAMPS)) >= 3
    assert all(np.isfinite(matrix).all() for _, matrix in rows)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a,b\n1,2\n", "neither SigMF nor"),
        (TEXT.replace(",field.data31", ""), "31 data columns"),
        (TEXT.replace("%time", "t"), "no time column"),
    ],
)
def test_something_else_is_refused(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, text)
