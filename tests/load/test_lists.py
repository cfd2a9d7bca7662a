"""Lists as people save them, without dbt."""

import gzip
import json
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.lists import list_files, read_list
from fraudhouse.settings import parse_settings

GUARD = CardGuard(b"a key")
CARD = "4111111111111111"
ENTITIES = {"card": ["pan"], "device": ["fingerprint"], "merchant": ["shop"], "home": ["zip", "no"]}


def second(*moment):
    return int(datetime(*moment, tzinfo=UTC).timestamp())


PLAIN = [("007", None, None), ("d 2", None, None)]
DATED = [("007", second(2026, 3, 1), second(2026, 3, 26)), ("d 2", None, None)]


def read(folder, content, name="list.csv", entity="device", project=None, **source):
    if content is not None:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    settings = {"time": ["t"], "amount": "a", "entities": ENTITIES} | (project or {})
    settings = parse_settings(
        settings | {"lists": {"bad": {"path": name, "entity": entity} | source}}
    )
    entries = read_list("bad", list_files("bad", settings, folder), settings, GUARD)
    return [tuple(entry.values()) for entry in entries.to_pylist()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "007\nd 2\n"),
        ("a.txt", "007\r\n\r\n d 2 \r\n007"),
        ("blocklist", "# Kept by the fraud team, weekly\n007\nd 2\n"),
        ("a.csv", '\ufeffDevice ID\n="007"\n"d 2"\nn/a\n'),
        ("a.csv", "Blocked devices\n007\nd 2\n"),
        ("a.csv", "007,\nd 2,\n"),
        ("a.csv", 'id,fingerprint,note\n1,007,"two\nlines"\n2,d 2\n'),
        ("a.csv", "sep=;\nadded_by;value\nAnn;007\nBo, Jr;d 2\n"),
        ("a.txt", "deviceId\treason\r\n007\tx\r\nd 2\ty\r\n".encode("utf-16")),
        ("a.csv.gz", gzip.compress(b"device\n007\nd 2\n", mtime=0)),
        ("a.csv", "Gesperrt, März;\r\n;\r\nfingerprint;Grund\r\n007;für\r\nd 2;".encode("cp1252")),
        ("a.csv", "Blocked devices,\nnote,device\nx,007\ny,d 2\n"),
        ("a.jsonl", "\n".join(json.dumps({"what": value}) for value in ("007", "d 2"))),
    ],
)
def test_any_way_of_saving_values_gives_the_same_list(tmp_path, name, content):
    assert read(tmp_path, content, name) == PLAIN


@pytest.mark.parametrize(
    ("content", "source"),
    [
        ("device,start,end\n007,2026-03-01,2026-03-25\nd 2,,\n", {}),
        ("d 2\n007,2026-03-01,2026-03-25\n", {}),
        ("d 2\n007;01.03.2026;25.03.2026\n", {}),
        ("Blocked devices,,\n,,\ndevice,start,end\n007,2026-03-01,2026-03-25\nd 2,,\n", {}),
        ("Ours, weekly\nAs of;2026-04-01\nThing;From;To\n007;2026-03-01;2026-03-25\nd 2\n", {}),
        (
            "Sperren;;\nwas;von;bis\n007;01.03.2026;25.03.2026\nd 2;;\n",
            {"column": "was", "starts_at": "von", "ends_at": "bis"},
        ),
        ("007;01.03.2026;25.03.2026\nd 2;;\n", {}),
        ("Valid To,Thing,Valid From\n3/25/2026,007,3/1/2026\nnever,d 2,-\n", {}),
        ("device,added_on,expiry\n007,2026-03-01T01:00:00+01:00,2026-03-26 00:00\nd 2\n", {}),
        (
            "was,von,bis,seen\n007,20260301,20260325,2026-01-01\nd 2,,,\n",
            {"column": "was", "starts_at": "von", "ends_at": "bis", "time_format": "%Y%m%d"},
        ),
    ],
)
def test_any_way_of_writing_dates_gives_the_same_periods(tmp_path, content, source):
    assert read(tmp_path, content, **source) == DATED


def test_a_workbook_and_a_parquet_file_in_one_folder_make_one_list(tmp_path):
    (tmp_path / "lists").mkdir()
    assert read(tmp_path, None, "lists") == []
    book = Workbook()
    book.active.append(["007", date(2026, 3, 1), date(2026, 3, 25)])
    book.save(tmp_path / "lists/a.xlsx")
    days = {"device": [12], "from": [date(2026, 3, 1)]}
    parquet.write_table(pa.table(days), tmp_path / "lists/b.parquet")
    (tmp_path / "lists/c.txt").write_text("d 2")
    (tmp_path / "lists/empty.csv").touch()
    (tmp_path / "lists/header.csv").write_text("device,start\n")
    expected = [DATED[0], ("12", second(2026, 3, 1), None), DATED[1]]
    assert read(tmp_path, None, "lists") == read(tmp_path, None, "lists/*.*") == expected


def test_a_workbooks_title_is_no_header(tmp_path):
    book = Workbook()
    title, header = ["Blocked devices"], ["Device", "Valid from", "Valid until"]
    for row in (title, [], header, ["007", date(2026, 3, 1), date(2026, 3, 25)], ["d 2"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path, None, "a.xlsx") == DATED


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_a_list_that_is_not_utf8_has_the_encoding_of_the_transactions(tmp_path, encoding):
    project = {"transactions": {"path": "x", "encoding": "cp1251"}}
    found = read(tmp_path, "Кафе\n".encode(encoding), entity="merchant", project=project)
    assert found == [("Кафе", None, None)]


def test_a_day_is_the_projects_and_lasts_to_its_midnight_when_the_clocks_change(tmp_path):
    found = read(tmp_path, "a,2026-03-29,2026-03-29", project={"timezone": "Europe/Berlin"})
    assert found == [("a", second(2026, 3, 28, 23), second(2026, 3, 29, 22))]


def test_a_first_line_that_may_be_an_entry_is_one(tmp_path):
    found = read(tmp_path, 'Merchant Services\n"Smith, Jones"\n#1 Pizza\n', entity="merchant")
    assert [value for value, *_ in found] == ["#1 Pizza", "Merchant Services", "Smith, Jones"]


@pytest.mark.parametrize(
    ("entity", "content"),
    [
        ("card", f"{CARD}\n4111 1111 1111 1111\n'{CARD}\n{CARD}.0"),
        ("card", "Card Number,Expiry,CVV\n4111-1111-1111-1111,12/27,123\n"),
        ("device", CARD),
    ],
)
def test_a_card_is_hashed_as_a_transactions_is(tmp_path, entity, content):
    assert read(tmp_path, content, entity=entity) == [(GUARD.digest(CARD), None, None)]


def test_a_published_card_id_is_kept_unless_the_header_says_that_it_is_raw(tmp_path):
    stored = GUARD.digest(CARD)
    assert (stored, None, None) in read(tmp_path, f"card_id\n{stored}", entity="card")
    assert read(tmp_path, f"pan\n{stored}", entity="card") == [(GUARD.digest(stored), None, None)]


@pytest.mark.parametrize("content", ["no,zip\n7,AB1\n", "AB1,7\n", "AB1|7\n", "home_id\nAB1|7\n"])
def test_an_entity_of_several_columns_is_listed_by_all_of_them(tmp_path, content):
    assert read(tmp_path, content, entity="home") == [("AB1|7", None, None)]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (None, {}, "there is no file at list.csv"),
        (f"{CARD},stolen\n", {"entity": "card"}, "nothing tells which holds the card"),
        ("id,thing\n1,a\n", {}, "nothing tells which holds the device"),
        ("device\na\nb,c\n", {}, "line 3: it has more fields"),
        ('device,note\na,"oh\nb,x\n', {}, "line 2: a quote is not closed"),
        (f"card,start\nx,{CARD}\n", {"entity": "card"}, "line 2: its start or end is 16 digits"),
        ("device,start\na,01/02/2026\n", {}, "day or with the month first"),
        ("device,start,end\na,2026-03-02,2026-03-01\n", {}, "line 2: it ends before it starts"),
        ("device,bis\na,2026-03-02\n", {}, "'bis' holds dates"),
        (f"card,expiry\n{CARD},2027-12-31\n", {"entity": "card"}, "'expiry' holds dates"),
        (
            "Blocked devices,,\na,2026-03-01,2026-03-02\n",
            {},
            "column 2 holds dates and has no name",
        ),
        ("a,2026-03-02\n", {"project": {"time": []}}, "need the time of each transaction"),
        ("card\n4.11111E+15\n", {"entity": "card"}, "line 2: .* spreadsheet has rounded"),
        (f"{CARD}\n", {"column": "pan", "entity": "card"}, "no column 'pan'"),
        ("zip,no\nAB1,\n", {"entity": "home"}, "line 2: a home is made of zip and no"),
        ("Café\n".encode("cp1252"), {}, "Set `encoding`"),
        ('{"device": "a"}\n{"device"\n', {"name": "a.jsonl"}, "line 2: it is not a JSON object"),
    ],
)
def test_a_bad_list_is_refused_by_name_and_shows_no_card(tmp_path, content, options, cause):
    with pytest.raises(FraudhouseError, match=f"`lists.bad`.*{cause}") as raised:
        read(tmp_path, content, **options)
    assert CARD[:12] not in str(raised.value)
