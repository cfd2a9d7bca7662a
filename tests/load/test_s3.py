"""Transactions, feeds, joined files and lists in S3."""

import gzip
import io
import os
import socket
import zipfile

import pandas as pd
import pytest
from click.testing import CliRunner
from werkzeug import Response

from fraudhouse.cli import main
from fraudhouse.errors import FraudhouseError
from fraudhouse.load import places, s3
from fraudhouse.load.files import find_files
from fraudhouse.project_file import read_settings
from fraudhouse.settings import parse_settings
from fraudhouse.settings.sources import Files
from fraudhouse.simulate import simulate
from tests.erase.searching import traces
from tests.load.reading import Refreshes
from tests.load.staged import ROLES, Staged, day
from tests.s3 import KEY_ID, SECRET, bucket_on_loopback, refusal

CARD = "4111111111111111"


@pytest.fixture(scope="module")
def server():
    with bucket_on_loopback() as bucket:
        yield bucket


@pytest.fixture
def bucket(server, monkeypatch):
    monkeypatch.setattr(s3, "ATTEMPTS", 1)
    s3._connect.cache_clear()
    server.empty()
    return server


@pytest.fixture(params=["whole", "in ranges"])
def either_size(request, monkeypatch):
    if request.param == "in ranges":
        monkeypatch.setitem(places.MOST_FETCHED_BYTES, "s3", 0)


def payments(*numbers):
    rows = (f"{number},{day(number / 100)},10,{CARD},0\n" for number in numbers)
    return "id,time,amount,card,fraud\n" + "".join(rows)


def test_a_build_reads_every_page_once_and_recovers_from_a_failure(bucket, tmp_path):
    for number in range(1_010):
        bucket.put(f"pay/{number:04}.csv", payments(number))
    bucket.put("pay/disputes/a.csv", "id\n7\n")
    bucket.put("more/a.csv", "id,miles\n7,3\n")
    bucket.put("stolen/a.txt", f"{CARD}\n")
    sources = {
        "transactions": {"path": "s3://shop/pay", "join": {"path": "s3://shop/more/*.csv"}},
        "labels": [{"path": "s3://shop/pay/disputes/"}],
        "lists": {"stolen": {"path": "s3://shop/stolen", "entity": "card"}},
    }
    project = Staged.create(tmp_path, **ROLES | sources | {"numeric": ["miles"]})
    project.stage()
    totals = "select count(*), sum(num_miles) from fh_active_transactions"
    assert project.execute(totals) == [(1_010, 3)]
    assert ("chargebacks", True) in [label[:2] for label in project.labels(7)]
    assert len(keys := bucket.downloads()) == len(set(keys)) == 1_013

    bucket.put("pay/1010.csv", payments(1_010))
    bucket.put("pay/1011.csv", payments(1_011))
    bucket.fault = lambda request: "1011" in request.path and refusal(403, "AccessDenied")
    failure = project.try_stage()["fh_new_loads"]
    assert "Cannot read s3://shop/pay/1011.csv: access was denied" in failure
    assert project.execute("select count(*) from fh_transactions") == [(1_010,)]

    bucket.fault, bucket.requests = lambda request: None, []
    project.stage()
    assert project.execute(totals) == [(1_012, 3)]
    assert sorted(bucket.downloads()) == ["more/a.csv", "pay/1010.csv", "pay/1011.csv"]
    assert traces(tmp_path, [CARD, KEY_ID, SECRET]) == {}


@pytest.mark.parametrize(
    "path", ["a", "a/", "a/x.csv", "a/*.csv", "a/**/*.csv", "*/y?.[ct]sv", "a/x", "ab/**.csv"]
)
def test_an_address_finds_what_a_local_path_finds(bucket, tmp_path, path):
    names = (
        "a/x.csv a/y1.tsv a/b/z.csv a-b/y2.csv ab/w.csv a/_SUCCESS a/.c/h.csv a/x.csv.part a/n.md"
    )
    for name in [*names.split(), "a/day=1/ä b+c.csv"]:
        bucket.put(name, "")
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    here, there = (find_files(Files(path=start + path), tmp_path) for start in ("", "s3://shop/"))
    assert there.is_folder == here.is_folder
    assert [file.address.removeprefix("s3://shop/") for file in there.files] == [
        os.path.relpath(file.address, tmp_path) for file in here.files
    ]


def test_every_format_is_read(bucket, tmp_path, either_size):
    def written(number, write):
        write(pd.read_csv(io.StringIO(payments(number)), dtype=str), content := io.BytesIO())
        return content.getvalue()

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner.csv", payments(3))
    # An object is whole, so one with no last line break has nothing to wait for.
    bucket.put("1.csv", payments(1).rstrip())
    bucket.put("2.csv.gz", gzip.compress(payments(2).encode()))
    bucket.put("3.zip", packed.getvalue())
    bucket.put("4.parquet", written(4, pd.DataFrame.to_parquet))
    bucket.put("5.xlsx", written(5, lambda rows, to: rows.to_excel(to, index=False)))
    bucket.put("6.jsonl", '{"id": 6, "time": "2024-01-01", "amount": 1}')
    refreshes = Refreshes(tmp_path, transactions={"path": "s3://shop"})
    assert sorted(refreshes.ids()) == [1, 2, 3, 4, 5, 6]

    bucket.put("1.csv", payments(1, 7))
    bucket.put("8.parquet", b"PAR1 cut off")
    bucket.put("9.duckdb", b"")
    assert refreshes.ids() == [1, 7]
    assert "Export it again" in refreshes.stored[-2]["held_reason"]
    assert "Export it as Parquet" in refreshes.stored[-1]["held_reason"]


def cut_off(request):
    return Response(iter([b"id,ti"]), 206, {"Content-Length": "60"})


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (lambda _: Response(status=403), "access was denied"),
        (lambda _: refusal(503, "SlowDown"), "Try again"),
        (cut_off, "the connection failed"),
    ],
)
@pytest.mark.parametrize("name", ["b.csv", "b.parquet"])
def test_a_failing_download_holds_no_file(bucket, tmp_path, either_size, name, answer, advice):
    refreshes = Refreshes(tmp_path, transactions={"path": "s3://shop"})
    bucket.put("a.csv", payments(1))
    refreshes.ids()
    rows = pd.read_csv(io.StringIO(payments(2)))
    bucket.put(name, payments(2) if name == "b.csv" else rows.to_parquet())
    # A larger object is asked for several times, and any of those requests may be the one to fail.
    for failing in range(1, 10):
        bucket.requests = []
        bucket.fault = lambda request, failing=failing: (
            bucket.requests.count(f"GET /shop/{name}") >= failing and answer(request)
        )
        try:
            assert refreshes.ids() == [2]
            break
        except FraudhouseError as error:
            assert f"Cannot read s3://shop/{name}: " in str(error)
            assert advice in str(error)
            assert KEY_ID not in str(error)
    assert failing > 1
    assert [load["held_reason"] for load in refreshes.stored] == [None, None]


def test_a_listing_that_fails_on_a_later_page_loads_nothing(bucket, tmp_path):
    for number in range(1_001):
        bucket.put(f"{number}.csv", "")
    expired = refusal(400, "ExpiredToken")
    bucket.fault = lambda request: "continuation-token" in request.args and expired
    with pytest.raises(FraudhouseError, match="s3://shop: its credentials are wrong") as failure:
        Refreshes(tmp_path, transactions={"path": "s3://shop"}).ids()
    assert KEY_ID not in str(failure.value)
    assert bucket.downloads() == []


def test_a_silent_or_absent_server_is_named(bucket, tmp_path, monkeypatch):
    refreshes = Refreshes(tmp_path, transactions={"path": "s3://shop/pay"})
    monkeypatch.setattr(s3, "SILENT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(FraudhouseError, match="did not answer in time"):
            refreshes.ids()
    with pytest.raises(FraudhouseError, match=r"connection failed .* AWS_ENDPOINT_URL"):
        refreshes.ids()


def test_a_mistaken_address_is_no_empty_source(bucket, tmp_path):
    bucket.put("pay/a.csv", payments(1))
    for settings, message in (
        ({"transactions": {"path": "s3://shoq/pay"}}, "there is no such bucket"),
        ({"transactions": {"path": "s3://shop/pa"}}, "No file is at s3://shop/pa"),
        ({"labels": [{"path": "s3://shop/disputes"}]}, "Nothing is at s3://shop/disputes"),
    ):
        with pytest.raises(FraudhouseError, match=message):
            Refreshes(tmp_path, **{"transactions": {"path": "s3://shop/pay"}} | settings).ids()


def test_one_object_needs_no_right_to_list(bucket, tmp_path):
    bucket.put("pay/a.csv", payments(1))
    bucket.fault = lambda request: "list-type" in request.args and refusal(403, "AccessDenied")
    assert Refreshes(tmp_path, transactions={"path": "s3://shop/pay/a.csv"}).ids() == [1]
    with pytest.raises(FraudhouseError, match="s3:ListBucket"):
        Refreshes(tmp_path, transactions={"path": "s3://shop/pay"}).ids()


def test_init_takes_addresses_and_downloads_each_object_once(bucket, tmp_path):
    rows = simulate(600, seed=4, fraud_rate=0.08).transactions.to_pandas()
    frauds = rows[rows.pop("is_fraud").astype(bool)]
    bucket.put("pay/a.csv", rows[:300].to_csv(index=False, sep=";"))
    bucket.put("pay/b.csv", rows[300:].to_csv(index=False, sep=";"))
    bucket.put("review.csv", frauds[["transaction_id"]].to_csv(index=False))
    flags = ["--transactions", "s3://shop/pay/", "--labels", "s3://shop/review.csv"]
    result = CliRunner().invoke(main, ["init", str(tmp_path), *flags], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    settings = read_settings(tmp_path)
    assert (settings.transactions.path, settings.transactions.delimiter) == ("s3://shop/pay/", ";")
    assert settings.labels[0].path == "s3://shop/review.csv"
    # The trial at the end reads as a build does.
    assert bucket.downloads().count("pay/b.csv") == 2


@pytest.mark.parametrize(
    "path",
    [
        "s3://AKIA:hunter2/x@shop/pay",
        "s3://shop/pay?secret_key=hunter2",
        "postgresql://me:hunter2@/db",
        "postgresql:///db?user=me&password=hunter2",
        "dbname=db password=hunter2",
        "sftp://me:hunter2@shop/pay",
    ],
)
def test_an_address_with_a_secret_is_refused_and_not_repeated(bucket, tmp_path, path):
    result = CliRunner().invoke(main, ["init", str(tmp_path / "new"), "--transactions", path])
    with pytest.raises(FraudhouseError) as refused:
        parse_settings({"id": "id", "labels": [{"path": path}]})
    for message in (" ".join(result.output.split()), str(refused.value)):
        assert "holds a password or a key" in message
        assert "hunter2" not in message
    assert not (tmp_path / "new").exists()


def test_plain_dbt_writes_no_such_secret_either(bucket, tmp_path):
    project = Staged.create(tmp_path, **ROLES, labels=[{"path": "s3://AKIA:hunter2@shop/a"}])
    assert "holds a password or a key" in str(project.try_stage())
    assert traces(tmp_path, ["hunter2"]) == {}
