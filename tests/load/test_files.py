"""Every ordinary form of a file gives the rows of its clean twin."""

import csv
import gzip
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta, timezone

import duckdb
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from fraudhouse.errors import FraudhouseError
from fraudhouse.init.survey import survey
from fraudhouse.load import delimited
from fraudhouse.load.chunks import LINE, PROBLEM, Columns
from fraudhouse.load.places import File, file_at
from fraudhouse.load.readers import read_file
from fraudhouse.settings.sources import Files
from tests.load.reading import ROLES, age, read, read_surveyed

HEADER = ["id", "time", "amount", "card", "shop name", "select"]
ROWS = [
    ["007", datetime(2024, 1, 31, 14, 5), 1234.5, "4111111111111111", "Café Müller", True],
    [
        "9223372036854775809",
        datetime(2024, 2, 1, 0, 0),
        -12.0,
        "5555555555554444",
        'a;b,"c"\nd',
        False,
    ],
    ["3", datetime(2024, 2, 2, 9, 30), 0.05, "4111111111111111", None, None],
]
ALL_ROLES = ROLES | {"entities": {"card": ["card"]}, "keep": ["shop name"], "label": "select"}
EXPECTED = [
    (row[0], row[1].replace(tzinfo=UTC).timestamp(), row[2], row[3][-4:], row[4], row[5], None)
    for row in ROWS
]


def values(rows):
    [shop] = [name for name in rows[0] if name.startswith("keep_")]
    names = (
        "transaction_id",
        "occurred_second",
        "amount",
        "card_last4",
        shop,
        "is_fraud",
        "problem",
    )
    return [tuple(row[name] for name in names) for row in rows]


def in_europe(text):
    return text.translate(str.maketrans(",.", ".,"))


AMOUNTS = [
    str,
    lambda n: f"${n:,.2f}",
    lambda n: f"({-n:.2f})" if n < 0 else f"{n:.2f}",
    lambda n: in_europe(f"{abs(n):,.2f}") + "-" * (n < 0),
    lambda n: in_europe(f"{n:,.2f}").replace(".", "\xa0") + " €",
]
TIMES = [
    str,
    lambda t: f"{t:%Y-%m-%dT%H:%M:%SZ}",
    lambda t: t.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=-5))).isoformat(),
    lambda t: f"{t:%d.%m.%Y %H:%M}",
    lambda t: f"{t.month}/{t.day}/{t:%y %I:%M %p}",
    lambda t: int(t.replace(tzinfo=UTC).timestamp() * 1000),
]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    packing=st.sampled_from(["", ".gz", ".zip"]),
    titles=st.sampled_from([[], [["Export"]], [["Account", "12", "", "", "", "", ""], []]]),
    empty=st.sampled_from([[], [[]], [[""] * 7]]),
    order=st.permutations(range(7)),
    rename=st.sampled_from([str, str.upper, lambda name: f" {name.replace(' ', '_')} "]),
    amount=st.sampled_from(AMOUNTS),
    time=st.sampled_from(TIMES),
    labels=st.sampled_from([("0", "1"), ("0.0", "1.0"), ("No", "YES"), ("genuine", "Fraud")]),
    spacer=st.sampled_from(["", " ", "-"]),
)
def test_any_mix_of_forms_reads_back_the_same(
    tmp_path_factory,
    delimiter,
    encoding,
    ending,
    packing,
    titles,
    empty,
    order,
    rename,
    amount,
    time,
    labels,
    spacer,
):
    table = [[*map(rename, HEADER), "one more"]] + [
        [
            row[0],
            time(row[1]),
            amount(row[2]),
            spacer.join(row[3][at : at + 4] for at in range(0, 16, 4)),
            row[4],
            None if row[5] is None else labels[row[5]],
            "x",
        ]
        for row in ROWS
    ]
    table = [[row[at] for at in order] for row in table]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending)
    writer.writerows([*titles, *table[:2], *empty, *table[2:], *empty])
    content = text.getvalue().encode(encoding)
    path = tmp_path_factory.mktemp("mix") / f"export.csv{packing}"
    if packing == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("export.csv", content)
            archive.writestr("__MACOSX/._export.csv", "x")
    else:
        path.write_bytes(gzip.compress(content) if packing else content)
    assert values(read_surveyed(path, **ALL_ROLES)) == EXPECTED


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(categories=["L", "S"])), st.sampled_from("-\N{MINUS SIGN}"))
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text, minus):
    path = tmp_path_factory.mktemp("utf8") / "a.csv"
    path.write_bytes(("amount,shop\n" + f'{minus}3.50,"{text}"\n' * 60).encode())
    assert survey(str(path)).source.encoding == "utf-8"


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["1,a", '2,"a\nb"', "", "short", '"a\r\nb"', "1,2,3"])))
def test_each_row_has_the_line_that_it_starts_on(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("lines") / "a.csv"
    path.write_bytes("\n".join(["id,note", *rows, ""]).encode())
    expected, line = {}, 2
    for row in rows:
        height = 1 + row.count("\n")
        if row.count(",") == 1:
            expected[line] = True
        elif row:
            expected |= dict.fromkeys(range(line, line + height), False)
        line += height
    found = pa.concat_tables(read_file(file_at(path), Files(), Columns())).to_pylist()
    assert {row[LINE]: row[PROBLEM] is None for row in found} == expected


def typed_table():
    return pa.table(dict(zip(HEADER, map(list, zip(*ROWS, strict=True)), strict=True)))


def write_workbook(path, rows=ROWS):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Payments")
    for row in [[], ["Export"], HEADER, *rows]:
        sheet.append(row)
    workbook.save(path)


def write_database(path):
    with duckdb.connect(path) as database:
        database.from_arrow(typed_table()).create("payments")


def write_json_lines(path):
    lines = [json.dumps(row, default=str) for row in typed_table().to_pylist()]
    path.write_text("\n".join(lines).replace('"9223372036854775809"', "9223372036854775809"))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.parquet", lambda path: parquet.write_table(typed_table(), path)),
        ("a.xlsx", write_workbook),
        ("a.duckdb", write_database),
        ("a.jsonl", write_json_lines),
    ],
)
def test_every_format_gives_the_same_rows(tmp_path, name, write):
    write(tmp_path / name)
    assert values(read_surveyed(tmp_path / name, **ALL_ROLES)) == EXPECTED


def test_ids_are_derived_alike_from_every_format_and_never_from_the_label(tmp_path):
    roles = ALL_ROLES | {"id": None, "numeric": ["amount"]}
    write_json_lines(tmp_path / "a.jsonl")
    parquet.write_table(
        typed_table().set_column(5, "select", [[False] * 3]), tmp_path / "a.parquet"
    )
    first, second = (
        [r["row_key"] for r in read(tmp_path / n, **roles)] for n in ("a.jsonl", "a.parquet")
    )
    assert first == second
    assert len(set(first)) == 3


def test_a_card_that_a_workbook_holds_as_a_number_is_refused(tmp_path):
    write_workbook(tmp_path / "a.xlsx", [[*ROWS[0][:3], 4111111111111110, "shop", True]])
    with pytest.raises(FraudhouseError, match=r"line 4: card holds.*rounded"):
        read_surveyed(tmp_path / "a.xlsx", **ALL_ROLES)


def test_mixed_line_ends_full_width_digits_and_a_comma_after_a_json_line(tmp_path):
    wide = "".join(chr(ord(character) + 0xFEE0) for character in "12.50")
    texts = {
        "a.csv": f"id;time;amount\r\n1;2024-01-01;1.5\n2;2024-01-02;{wide}\r\n",
        "a.jsonl": '{"id": 1, "time": "2024-01-01", "amount": 1.5},\n'
        '{"id": 2, "time": "2024-01-02", "amount": 12.5}\n',
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode())
        assert [row["amount"] for row in read_surveyed(tmp_path / name, **ROLES)] == [1.5, 12.5]


def test_time_in_several_columns(tmp_path):
    (tmp_path / "a.csv").write_text("y,m,d,day,clock\n2024,1,31,31.01.2024,14:05\n")
    for columns in (["y", "m", "d", "clock"], ["day", "clock"]):
        [row] = read(tmp_path / "a.csv", time=columns, time_format="day_first")
        assert row["occurred_second"] == EXPECTED[0][1]


def lines(count, start=0):
    return "".join(f"{n},2024-01-01 10:00:00,1.50\n" for n in range(start, start + count))


def write(path, body, header="id,time,amount\n"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(header + body)
    return path


def test_broken_rows_are_named_by_their_line(tmp_path):
    body = (
        '"a\nb",2024-01-01,1\n\nshort,2024-01-01\n'
        + lines(60_000)
        + "x,2024-01-01,1,more\nTotal,,9\n"
    )
    rows = read(write(tmp_path / "a.csv", body), **ROLES)
    assert {row["line"]: row["problem"] for row in rows if row["problem"]} == {
        5: "it has 2 fields, and the header has 3",
        60_006: "it has 4 fields, and the header has 3",
        60_007: "id is 'Total', so it is a totals row",
    }
    assert len(rows) == 60_004
    assert all(int(r["transaction_id"]) + 6 == r["line"] for r in rows[2:-2])


def test_over_one_percent_of_broken_rows_stops_the_load(tmp_path):
    assert len(read(write(tmp_path / "a.csv", lines(198) + "x,y,1\n" * 2), **ROLES)) == 200
    with pytest.raises(
        FraudhouseError, match=r"a\.csv: 3 of the 200 rows.*line 199, time is shaped like 'a'"
    ):
        read(write(tmp_path / "a.csv", lines(197) + "x,y,1\n" * 3), **ROLES)


@pytest.mark.parametrize("stray", ['x,2024-01-01,1,"open\n', '"x,2024-01-01,1,open\n'])
def test_an_open_quote_does_not_swallow_rows_silently(tmp_path, stray):
    body = lines(500).replace("\n", ",note\n")
    path = write(tmp_path / "a.csv", body + stray + body, "id,time,amount,note\n")
    with pytest.raises(FraudhouseError, match="line 502, a quote is not closed"):
        read(path, **ROLES)


def test_a_folder_is_read_by_name_and_lock_files_are_ignored(tmp_path):
    write(tmp_path / "in" / "a.csv", lines(1))
    write(tmp_path / "in" / "b.csv", "9,2.5,2024-01-01,123.0\n", "More,AMOUNT,Time,ID\n")
    for name in ("~$b.xlsx", ".~lock.b.csv#", "c.csv.part", "README.txt"):
        write(tmp_path / "in" / name, "", "junk")
    for path in (tmp_path / "in", tmp_path / "in" / "*.csv*"):
        found = [(row["transaction_id"], row["amount"]) for row in read(path, **ROLES)]
        assert found == [("0", 1.5), ("123", 2.5)]
    write(tmp_path / "in" / "c.csv", "1,2024-01-01,1\n", "id,time,amout\n")
    with pytest.raises(
        FraudhouseError, match=r"c\.csv: it has no column 'amount'. Did you mean 'amout'"
    ):
        read(tmp_path / "in", **ROLES)


@pytest.mark.parametrize("name", ["b.csv", "b.csv.gz", "b.parquet", "b.xlsx", "b.jsonl"])
def test_a_file_that_is_being_written_waits(tmp_path, name, capsys):
    write(tmp_path / "in" / "a.csv", lines(1))
    path = tmp_path / "in" / name
    text = ("id,time,amount\n" + lines(3, start=1)).encode()
    writers = {
        "b.csv": lambda: path.write_bytes(text),
        "b.csv.gz": lambda: path.write_bytes(gzip.compress(text)),
        "b.parquet": lambda: parquet.write_table(typed_table(), path),
        "b.xlsx": lambda: write_workbook(path),
        "b.jsonl": lambda: write_json_lines(path),
    }
    writers[name]()
    path.write_bytes(path.read_bytes()[: -30 if name == "b.xlsx" else -3])
    assert len(read(tmp_path / "in", **ROLES)) == 1
    assert "Not loaded yet" in capsys.readouterr().err
    if name not in ("b.csv", "b.jsonl"):
        age(path)
        with pytest.raises(FraudhouseError, match=f"Cannot read {name}"):
            read(tmp_path / "in", **ROLES)


def test_a_finished_file_needs_no_last_line_break(tmp_path):
    path = age(write(tmp_path / "a.csv", lines(2).strip()))
    assert [row["amount"] for row in read(path, **ROLES)] == [1.5, 1.5]
    assert not survey(str(path)).source.final_line_break


def test_a_second_file_is_joined_on_the_id(tmp_path):
    write(tmp_path / "in" / "a.csv", lines(2))
    extra = write(tmp_path / "in" / "extra.csv", "1.0,phone\n", "ID,device-type\n")
    arguments = {"source": {"join": {"path": str(extra)}}, "categorical": ["device_type"], **ROLES}
    assert [row["cat_device_type"] for row in read(tmp_path / "in", **arguments)] == [None, "phone"]
    write(extra, "1,phone\n1,desktop\n", "id,device_type\n")
    with pytest.raises(FraudhouseError, match="different rows for one id, on lines 2 and"):
        read(tmp_path / "in", **arguments)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "it is empty"),
        ("a.csv", b"id,time,amount\n", "a header, but no transactions"),
        ("a.csv", b"id,time,amount,id\n1,2,3,4\n", "2 columns are named 'id'"),
        ("a.csv", b"id;time;amount\n1;2;3\n", "`delimiter`"),
        ("a.csv", b"4111111111111111,2,3\n", "first row holds values where names should be"),
        ("a.csv", b"id,time,amount\n" + lines(999).encode() + b"caf\xe9,2,3\n", "`encoding`"),
        ("a.csv", b"x," * 2001 + b"\n", "the limit is 2,000"),
        ("a.csv", b"x" * 2**21, "limit of 1 MiB"),
        ("a.csv", b"id,time,amount\n" + lines(999).encode() + b"x" * 2**22, "limit of 1 MiB"),
        ("a.csv.gz", gzip.compress(bytes(2**20)) * 80, "200 times its size"),
        ("a.csv", b"id,time,amount\n" + b"1,2,3,4\n" * 10**6, "row 100,001 has 4 fields"),
        ("a.jsonl", b"[1]\n", "no line of it is a JSON object"),
        ("a.pdf", b"x", "Set `format`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FraudhouseError, match=message):
        read(age(tmp_path / name), **ROLES)


def test_a_missing_file_or_label_column_is_an_error(tmp_path):
    with pytest.raises(FraudhouseError, match="No file is at"):
        read(tmp_path / "nothing.csv", **ROLES)
    with pytest.raises(FraudhouseError, match="No file has the label column 'fraud'"):
        read(write(tmp_path / "a.csv", lines(1)), label="fraud", **ROLES)


def test_a_file_without_the_label_column_is_unknown_even_to_an_expression(tmp_path):
    write(tmp_path / "in" / "a.csv", "1,2024-01-01,1,paid\n", "id,time,amount,status\n")
    write(tmp_path / "in" / "b.csv", lines(1))
    label = {"label": "bad", "expressions": {"bad": "coalesce(status = 'disputed', false)"}}
    assert [row["is_fraud"] for row in read(tmp_path / "in", **label, **ROLES)] == [False, None]


CELLS = ["1", "a b", "é", "", " ", '"a,b"', '"a\nb"', '"', 'x"y', "'q'", "o'b", "\ufeff1", "\r"]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.sampled_from(["a,b", '\ufeff"a",b', "a,b,", ",", '"a\nz",b', "'a','b'"]),
    st.lists(st.tuples(*[st.sampled_from(["1"] * 12 + CELLS)] * 2).map(",".join), max_size=3),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
@example("a,b", ["1,2", "3,4"], "\r\n", False)
def test_the_shortcut_for_plain_files_changes_no_result(header, lines, line_break, is_ended):
    content = (line_break.join([header, *lines]) + line_break * is_ended).encode()
    arguments = File("a.csv", len(content), 0, content=content), Files(), ",", Columns()
    quick = delimited._read_plain(*arguments)
    if lines == ["1,2", "3,4"] or quick is not None:
        assert quick.to_pylist() == pa.concat_tables(delimited._read_any(*arguments)).to_pylist()
