import os
import sys
from unittest import mock

import duckdb
import pytest

from fraudhouse.publish.days import Days
from fraudhouse.publish.editions import Plan
from fraudhouse.publish.files import replace_published
from fraudhouse.publish.marts import Mart
from fraudhouse.publish.parquet import periods
from fraudhouse.quoting import quoted_text
from fraudhouse.settings.sources import slug
from tests.warehouses import bare_warehouse

ODD = 'Bob\'s "note"; drop table x'
PAYMENTS = Mart("payments", "One row per payment's id.", {"amount": "What was paid."})
TOTALS = Mart("totals", "One row.", {"total": "The sum."})


@pytest.fixture
def warehouse(tmp_path):
    warehouse = bare_warehouse(
        tmp_path / "it's here", keep=["Order No", "Amount", ODD], entities={"shop": ["shop"]}
    )
    warehouse.connection.execute(
        f"""
        create table payments as
        select 5 as amount, 's' as shop_id, 'o' as keep_{slug("Order No")}, 'a' as keep_amount,
            'n' as keep_{slug(ODD)};
        create view totals as select sum(amount)::bigint as total from payments
        """
    )
    replace_published(warehouse, [PAYMENTS, TOTALS])
    return warehouse


def query(warehouse, sql):
    with duckdb.connect(warehouse.folder / "fraud.duckdb", read_only=True) as published:
        return published.sql(sql).fetchall()


def totals(warehouse):
    """From the published file, and from its Parquet copy."""
    copy = duckdb.read_parquet(str(warehouse.folder / "parquet/totals/*.parquet")).fetchall()
    return query(warehouse, "from totals") + copy


def files(warehouse):
    found = (path for path in warehouse.folder.rglob("*") if path.is_file())
    return {path.relative_to(warehouse.folder).as_posix(): path.read_bytes() for path in found}


def test_kept_columns_get_their_own_names_where_free_and_all_have_comments(warehouse):
    comments = dict(
        query(warehouse, "select column_name, comment from duckdb_columns() where not internal")
    )
    assert list(comments) == ["amount", "shop_id", "Order No", "keep_amount", ODD, "total"]
    assert all(comments.values())
    assert ODD in comments[ODD]
    assert (PAYMENTS.comment,) in query(warehouse, "select comment from duckdb_tables()")


def test_the_file_has_the_storage_format_that_older_drivers_read(warehouse):
    (tags,) = query(warehouse, "select tags from duckdb_databases() where path is not null")[0]
    assert tags["storage_version"].startswith("v1.0.0")


def test_publishing_again_replaces_the_copies_and_leaves_nothing_old(warehouse):
    warehouse.connection.execute("update payments set amount = 8")
    (warehouse.folder / ".publishing").mkdir()
    (warehouse.folder / ".publishing/fraud.duckdb").write_text("left by a killed build")
    (warehouse.folder / "fraud.duckdb.wal").write_text("left by a writer of the old file")
    replace_published(warehouse, [TOTALS])
    assert totals(warehouse) == [(8,), (8,)]
    edition = (warehouse.folder / "parquet").readlink().as_posix()
    assert sorted(files(warehouse)) == [f"{edition}/totals/data.parquet", "fraud.duckdb"]


def test_a_failure_half_way_changes_no_file_and_does_not_hinder_the_next_try(warehouse):
    before = files(warehouse)
    warehouse.connection.execute(
        "update payments set amount = 8; create view bad as select error('no') as x"
    )
    with pytest.raises(duckdb.Error):
        replace_published(warehouse, [TOTALS, Mart("bad", "Fails.", {})])
    assert files(warehouse) == before
    replace_published(warehouse, [TOTALS])
    assert totals(warehouse) == [(8,), (8,)]


def test_the_folder_of_an_earlier_release_gives_way_to_the_link(warehouse):
    copies = warehouse.folder / "parquet"
    edition = copies.resolve()
    copies.unlink()
    edition.rename(copies)
    warehouse.connection.execute("update payments set amount = 8")
    replace_published(warehouse, [TOTALS])
    assert copies.is_symlink() and totals(warehouse) == [(8,), (8,)]
    assert len(files(warehouse)) == 2


def test_where_links_cannot_be_made_the_folder_itself_is_swapped(warehouse):
    with mock.patch("pathlib.Path.symlink_to", side_effect=PermissionError):
        for amount in (8, 9):
            warehouse.connection.execute(f"update payments set amount = {amount}")
            replace_published(warehouse, [TOTALS])
            assert totals(warehouse) == [(amount,), (amount,)]
    assert sorted(files(warehouse)) == ["fraud.duckdb", "parquet/totals/data.parquet"]


class Diary:
    """Two hundred days of ten rows each, published once."""

    mart = Mart("entries", "One row per entry.", {}, day="day")

    def __init__(self, warehouse):
        self.warehouse, self.last = warehouse, None
        self.file, self.copies = warehouse.folder / "fraud.duckdb", warehouse.folder / "parquet"
        warehouse.connection.execute(
            "create table entries as select date '1970-01-01' + (range // 10)::int as day,"
            " 'first' as note from range(2000);"
            "create view transactions as select epoch(day)::bigint as occurred_second from entries"
        )
        replace_published(warehouse, [self.mart])

    def change(self, day, note, is_erasing=False):
        where = f"day = date '1970-01-01' + {day}"
        self.warehouse.connection.execute(f"update entries set note = '{note}' where {where}")
        changes = {"entries": Days(((day, day + 1),))}
        replace_published(self.warehouse, [self.mart], Plan(changes, self.last, is_erasing))
        self.last = changes
        expected = self.warehouse.connection.sql("from entries order by all").fetchall()
        with duckdb.connect() as reader:
            reader.execute(f"attach {quoted_text(self.file)} (read_only)")
            for copy in ("fraud.entries", quoted_text(self.copies / "entries/*.parquet")):
                assert reader.sql(f"from {copy} order by all").fetchall() == expected


@pytest.fixture
def diary(warehouse, monkeypatch):
    monkeypatch.setattr("fraudhouse.publish.parquet._ROWS_IN_ONE_FILE", 100)
    return Diary(warehouse)


def test_only_the_parquet_file_with_a_changed_day_is_written_and_the_last_edition_stays(diary):
    last = diary.copies.resolve()
    diary.change(150, "second")
    pairs = [(path, diary.copies / "entries" / path.name) for path in last.glob("entries/*")]
    assert len(pairs) > 5
    assert [old.name for old, new in pairs if not old.samefile(new)] == [
        "1970-05-25_16_days.parquet"
    ]
    diary.change(3, "third")
    assert not last.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems copy the file each time.")
def test_two_files_take_turns_unless_someone_still_has_the_older_one(diary, tmp_path):
    diary.change(1, "a")
    with mock.patch("shutil.copyfile", side_effect=AssertionError):
        diary.change(2, "b")
        diary.change(3, "c")
    with diary.file.open("rb") as reader:
        content = reader.read()
        for day in (4, 5, 6):
            diary.change(day, "d")
        assert os.pread(reader.fileno(), len(content) + 1, 0) == content
    os.link(diary.file, snapshot := tmp_path / "snapshot")
    content = snapshot.read_bytes()
    for day in (7, 8):
        diary.change(day, "e")
    assert snapshot.read_bytes() == content


def test_an_erasure_leaves_no_byte_in_any_edition_or_spare(diary):
    def holders():
        return {name for name, content in files(diary.warehouse).items() if b"Secret" in content}

    diary.change(1, "Secret")
    diary.change(190, "a")
    assert "fraud.duckdb" in holders() and len(holders()) >= 3
    diary.change(1, "b", is_erasing=True)
    assert holders() == set()


@pytest.mark.parametrize("days, most", [(1, 1), (365, 25), (3650, 35), (36500, 45)])
def test_the_periods_cover_every_day_once_and_stay_few(days, most):
    spans = list(periods(20_000 - days + 1, 20_000, shortest=1))
    assert sum(end - start for start, end in spans) == spans[-1][1] - spans[0][0] >= days
    assert len(Days.of(spans).spans) == 1 and spans[-1] == (20_000, 20_001)
    assert len(spans) <= most


def test_too_many_spans_are_joined_across_the_shortest_gaps():
    days = Days.of([(20, 21), (0, 1), (1, 2), (4, 5), (10, 11), (7, 7)])
    assert days.spans == ((0, 2), (4, 5), (10, 11), (20, 21))
    assert days.widened(2).spans == ((0, 11), (20, 21))
