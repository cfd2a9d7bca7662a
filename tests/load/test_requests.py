import json
import random

import pyarrow as pa
import pytest

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.keys import KEY_FILE
from fraudhouse.load.ledger import Ledger
from fraudhouse.load.loading import Loading
from fraudhouse.load.requests import BadRequest, RequestReader, Skipped
from fraudhouse.settings import parse_settings
from tests.load.reading import KEY, ROLES, age

CARD = "4111111111111111"
BODY = {"id": "p1", "time": "2024-03-01T10:00:00Z", "amount": 12.5}
TEXTS = [
    *("Cafe", " Cafe ", "Café", "Cafe\u0301", "it's", "a\0b", "a\tb", "N/A", "null", "", None),
    *("12.0", "'0012", '="7"', "1,234,567,890,123", 7, 1.50, True, ["a"], "x" * 300, "$1 $zone"),
    *("Shopping Express", f"card {CARD}", "4111 1111 1111 1111 12/26 737", "cvv: 737", "PIN 1234"),
    *(f";{CARD}=26121010000?", "dev_415117597503", "exp 12/26", "a+b"),
]
TIMES = [
    *("2024-03-31 02:30:00", "2024-10-27T02:30:00", "2024-03-01T10:00:59.999999Z", "1 Mar 2024"),
    *("2024-03-01T10:00:00+05:30", "2024-03-01 10:00:00.5-08:00", "02.03.2024 7:05 PM"),
    *("2024-03-01", "2024-03-01T10:00:00.123456789Z", "2024-03-01T10:00:00Z"),
]
BAD = [
    *({"time": t} for t in ("2024-02-30 10:00:00", "2024-03-01T10:00:60Z", "soon", None, 5)),
    *({"amount": amount} for amount in ("abc", None, 1e12, "inf")),
    *({"id": name} for name in ("Total", "", "n/a")),
    {"status": "odd"},
    {"size": "big"},
]


def reader(folder, memory=None, **settings):
    (folder / KEY_FILE).write_text(KEY)
    return RequestReader(parse_settings(ROLES | settings), folder, memory)


def load(folder, bodies, **settings):
    """The rows that a file of these bodies gives, and what it settles."""
    (folder / KEY_FILE).write_text(KEY)
    (folder / "a.jsonl").write_text("".join(json.dumps(body) + "\n" for body in bodies))
    age(folder / "a.jsonl")
    source = {"path": "a.jsonl", **settings.pop("transactions", {})}
    loading = Loading(
        parse_settings(ROLES | settings | {"transactions": source}), folder, Ledger([])
    )
    loading._refuse_as_broken = lambda load: None
    rows = pa.Table.from_batches(loading.transactions(), loading.transaction_schema).to_pylist()
    return rows, loading.loads()["memory"][-1].as_py()


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"timezone": "Europe/Berlin", "id": None, "transactions": {"decimal_mark": ","}},
        {
            "expressions": {"loud": "upper(shop) || '!'", "half": "size / 2", "big": "size > 1"},
            "categorical": ["loud", "big"],
            "numeric": ["size", "half"],
            "where": "coalesce(note, '') <> 'Cafe'",
        },
    ],
)
def test_a_request_reads_as_a_row_of_a_file_whatever_its_batch(tmp_path, more):
    chance = random.Random(1)
    settings = {
        "entities": {"card": ["pan"], "merchant": ["shop"], "place": ["shop", "note"]},
        "numeric": ["size"],
        "categorical": ["note"],
        "keep": ["shop"],
        "status": "status",
        "time_format": "day_first",
    } | more
    bodies = [
        {
            "id": chance.choice([n, f"p{n}", f" {n}.0"]),
            "time": chance.choice(TIMES),
            "amount": chance.choice([12.5, 3, -0.0, "7", " 8 ", "(4)", "1,250", 1e-2]),
            "pan": chance.choice([CARD, int(CARD), "4111-1111-1111-1111", "tok_1", None]),
            "shop": chance.choice(TEXTS),
            "note": chance.choice(TEXTS),
            "size": chance.choice([1, 2.25, "3", None, "NaN", False]),
            "status": chance.choice(["Paid", "declined", "refund"]),
        }
        | (chance.choice(BAD) if n % 5 == 0 else {})
        for n in range(160)
    ]
    rows, memory = load(tmp_path, bodies, **settings)
    requests = reader(tmp_path, memory, **settings)
    together = [each for at in range(0, 160, 40) for each in requests.read(bodies[at : at + 40])]
    assert [requests.read([json.dumps(body).encode()])[0] for body in bodies[:80]] == together[:80]
    for row, read in zip(rows, together, strict=True):
        if row["fault"] == "skipped":
            assert isinstance(read, Skipped)
        elif row["fault"]:
            assert read == BadRequest(row["problem"].split()[0], row["problem"] + ".")
        else:
            row["transaction_id"] = row["transaction_id"] or row["row_key"] + "-1"
            row["amount"] = float(row["amount"])
            assert read == {name: row[name] for name in read}
            assert {"card_id", "place_id", "num_size", "keep_shop", "status"} < set(read)
    assert sum(isinstance(each, dict) for each in together) > 100


@pytest.mark.parametrize(
    ("body", "field", "cause"),
    [
        (b"[1]", None, "not a JSON object"),
        (b"{" * 5000, None, "not a JSON object"),
        (b'{"id": "\xff"}', None, "not UTF-8"),
        ({"id": 1, "amount": 1}, "time", "is missing"),
        (BODY | {"Shop": "a", "SHOP": "b"}, "shop", "Two fields"),
        (BODY | {"Shop": {"number": CARD}}, "shop", "is an object"),
        (BODY | {"amount": {"value": 1}}, "amount", "is an object"),
        (BODY | {"shop": "\ud800"}, "shop", "not valid Unicode"),
        (BODY | {"amount": CARD}, "amount", "16 digits, which is not an amount"),
        (BODY | {"amount": True}, "amount", "which is not an amount"),
        (BODY | {"amount": "FALSE"}, "amount", "which is not an amount"),
        (BODY | {"time": "2199-01-01T00:00:00Z"}, "time", "in the future"),
        (BODY | {"time": "01/02/2024"}, "time", "time_format"),
        (BODY | {"shop": "4.11111E+15"}, "shop", "rounded"),
        (BODY | {"fee": f"x{CARD}"}, "fee", "expressions.cost"),
    ],
)
def test_a_bad_request_names_its_field_and_spoils_no_other(tmp_path, body, field, cause):
    roles = {"entities": {"merchant": ["shop"]}, "numeric": ["cost"]}
    requests = reader(tmp_path, expressions={"cost": "cast(fee as double)"}, **roles)
    before, bad, after = requests.read([BODY, body, BODY | {"fee": 2, "cvv": 737}])
    assert (bad.field, cause in bad.cause, "41111" in bad.cause) == (field, True, False)
    assert (before["amount"], before["num_cost"], after["num_cost"]) == (12.5, None, 2)


def test_what_is_known_only_afterwards_is_not_needed_and_no_label_is_read(tmp_path):
    requests = reader(
        tmp_path,
        status="ending",
        label="fraud",
        expressions={"ending": "case when code = '00' then 'approved' else 'declined' end"},
        where="code <> '99' and kind = 'card'",
    )
    body = BODY | {"kind": "card", "fraud": 1}
    early, declined, other, vague = requests.read(
        [body, body | {"code": "05"}, body | {"code": "99"}, BODY]
    )
    assert (early["status"], declined["status"], "is_fraud" in early) == (None, "declined", False)
    assert (other, vague.field) == (Skipped("p1"), "kind")


def test_secrets_and_references_are_as_the_files_settled_them(tmp_path):
    roles = {"keep": ["cvv", "cvc", "cid"]}
    bodies = [
        BODY | {"id": 4000000000000000 + n, "cvv": 100 + n, "cvc": "M", "cid": 99990 + n}
        | {"amount": "$5"}
        for n in range(30)
    ]  # fmt: skip
    _, memory = load(tmp_path, bodies, **roles)
    requests = reader(tmp_path, memory, **roles)
    body = BODY | {"id": CARD, "cvv": "M", "cvc": "N", "cid": 123}
    first, code, euros = requests.read([body, body | {"cvc": 737}, body | {"amount": "€5"}])
    assert (first["keep_cvv"], first["keep_cvc"], first["keep_cid"]) == (None, "N", "123")
    assert (code["keep_cvc"], first["transaction_id"], euros.field) == (None, CARD, "amount")

    unsettled = reader(tmp_path)
    hashed = unsettled.read([body])[0]["transaction_id"]
    assert len(hashed) == 64
    assert unsettled.transaction_ids([CARD, hashed, 7, " "]) == [hashed, hashed, "7", None]


def test_a_project_without_time_or_id_needs_every_value_of_the_row(tmp_path):
    requests = reader(tmp_path, id=None, time=[], numeric=["size"])
    payment, lacking = requests.read([{"amount": 1, "size": None}, {"amount": 1}])
    assert (payment["occurred_second"], lacking.field) == (0, "size")
    derived = payment["transaction_id"]
    assert requests.transaction_ids([derived, CARD]) == [derived, None]


def test_a_labels_time_may_be_in_iso_whatever_the_files_use(tmp_path):
    requests = reader(tmp_path, time_format="%d%m%Y")
    assert [*map(requests.second, ("02011970", "1970-01-01T00:01:00Z", "x"))] == [86400, 60, None]


def test_another_key_is_refused(tmp_path):
    roles = {"entities": {"card": ["pan"]}}
    _, memory = load(tmp_path, [BODY | {"pan": CARD}], **roles)
    (tmp_path / KEY_FILE).write_text("another")
    with pytest.raises(FraudhouseError, match="not the key"):
        RequestReader(parse_settings(ROLES | roles), tmp_path, memory)
