import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsbox.errors import InputError
from hsbox.formats.table import read_table, write_table

CLEAN = "wavelength_nm,red\n400,0.25\n410,-1.5\n1420,1234.5\n"
VALUES = [[400, 0.25], [410, -1.5], [1420, 1234.5]]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "table.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.upper(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        "\ufeffInks, measured 2024\nGain:,64\n\n" + CLEAN + "\nEnd of export\n",
        "sep=;\n" + CLEAN.replace(",", ";") + "Total;1233.25\n",
        "# " + CLEAN.replace(",", " ").replace("\n410", "\n# lamp changed\n410"),
        ",Wavelength (nm),Red\n,400,25%\n,410,\u22121.5\n,1420,1.2345E+03\n",
        'wavelength_nm,red\n400,"0,25"\n410,"-1,5"\n"1.420","1.234,5"\n',
        'wavelength_nm,red\n400,0.25\n410,-1.5\n"1,420","1,234.5"\n',
        "Wavelength;Red\n[nm];[-]\n400;0,25\n410;-1,5\n1 420;1\u00a0234,5\n",
    ],
)
def test_every_way_of_saving_gives_the_same_numbers(read, text):
    table = read(text)
    assert table.values.tolist() == VALUES
    assert table.column("Red").tolist() == [0.25, -1.5, 1234.5]


def test_utf16_from_a_spreadsheet(read):
    assert read(CLEAN.replace(",", "\t"), "utf-16").values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("nm;a\n400;1,234\n410;2,345\n", 2, "group the thousands"),
        ("nm;a\n400;1.234\n410;2.345\n", 2, "group the thousands"),
        ("nm;a\n400;0.5\n410;0,6\n", 3, "one decimal mark"),
        ("400,5\n410,5\n", 1, "decimal commas"),
        ("nm,a\n400,0,5\n410,0,6\n", 2, "decimal commas"),
        (CLEAN.replace("0.25", "0.2S"), 2, "not a number"),
        (CLEAN.replace("400", "4OO"), 2, "not a number"),
        (CLEAN.replace("-1.5", "#DIV/0!"), 3, "not a number"),
        (CLEAN.replace("-1.5", "-1,5"), 3, "3 cells"),
        (CLEAN + "1430", 5, "cut short"),
        ("x0.1,0.5,0.2,0.3\n0.1,0.5,0.2,0.3\n0.1,0.5,0.2,0.3\n", 1, "not a number"),
        ("0.1,0.5,0.2\n0.1,0.5,0.2,0.3\n0.1,0.5,0.2,0.3\n", 1, "3 cells"),
    ],
)
def test_doubt_is_an_error_that_names_the_line(read, text, line, cause):
    with pytest.raises(InputError, match=rf"table\.csv, line {line}: .*{cause}"):
        read(text)


def test_one_named_column_settles_decimal_commas(read):
    assert read("nm\n400,5\n410,25\n").values.tolist() == [[400.5], [410.25]]


def test_rows_of_spectra_keep_their_names_and_wavelengths(read):
    table = read("Name;400;410,5\nInk 2;0,5;\n927;0,25;0,75\nblue;0,1;0,2\n")
    assert table.labels == ("Ink 2", "927", "blue")
    assert table.header_numbers()[1:].tolist() == [400, 410.5]
    np.testing.assert_array_equal(table.values[:, 1:], [[0.5, np.nan], [0.25, 0.75], [0.1, 0.2]])


def test_a_missing_column_lists_the_others(read):
    with pytest.raises(InputError, match=r"no column named 'green'.*wavelength_nm, red"):
        read(CLEAN).column("green")


def test_a_huge_table_is_refused(read):
    with pytest.raises(InputError, match="limit"):
        read("0," * 4_000_001)


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*'12,,;\t \n\n\n."#a-%\0', "0.5", "1,234", "nm", "nan", "total"]), max_size=40))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("".join(pieces))
    try:
        table = read_table(path)
    except InputError as error:
        message = error.cause
    else:
        message = str(path)
        assert len(table.lines) == len(table.values) > 0
        assert len(table.header) in (0, table.values.shape[1])
    assert str(path) in message


def test_written_text_cannot_become_a_formula(tmp_path):
    write_table(tmp_path / "out.csv", ["=name", "value"], [["@SUM(A1)", -1.5], [" -2+3", None], ["a;=b", np.nan]])
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["'=name", "value"], ["'@SUM(A1)", "-1.5"], ["' -2+3", ""], ["a;'=b", ""]]
