import csv
import io
import json
import subprocess
import sys
import unicodedata

import duckdb
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from fraudhouse.cli import main
from fraudhouse.cli.output import FORMATS


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    (project / "dbt_project.yml").write_text("vars: {fraudhouse: {warehouse: out, typo: 1}}")
    (project / "out").mkdir()
    with duckdb.connect(project / "out/fraud.duckdb") as published:
        published.execute(
            "create table payments as select '007' as id, -12.5::decimal(18, 4) as amount,"
            " timestamp '2024-01-31 14:05:00' as paid_at, true as is_alert, null::double as score"
        )
    return project


def run(project, query, format="table"):
    arguments = ["sql", query, "--format", format, "--project-dir", str(project)]
    return CliRunner().invoke(main, arguments, catch_exceptions=False, color=True)


def selecting(text):
    return f"select decode(from_hex('{text.encode().hex()}')) as text"


def test_each_format_shows_the_values(project):
    assert run(project, "from payments").stdout.splitlines() == [
        "id   amount  paid_at              is_alert  score",
        "---  ------  -------------------  --------  -----",
        "007  -12.50  2024-01-31 14:05:00  true",
    ]
    assert run(project, "from payments", "csv").stdout.splitlines() == [
        "id,amount,paid_at,is_alert,score",
        "007,-12.5000,2024-01-31 14:05:00,true,",
    ]
    assert json.loads(run(project, "from payments", "json").stdout) == [
        {
            "id": "007",
            "amount": -12.5,
            "paid_at": "2024-01-31T14:05:00",
            "is_alert": True,
            "score": None,
        }
    ]


def test_json_is_valid_with_no_rows_and_with_odd_ones(project):
    assert json.loads(run(project, "from payments where false", "json").stdout) == []
    odd = run(
        project, "select 'nan'::double as a, [1.5] as a, {'b': date '2024-01-31'} as c", "json"
    )
    assert json.loads(odd.stdout) == [{"a": None, "a_": [1.5], "c": {"b": "2024-01-31"}}]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1")),
        *((text, text) for text in ("-12.50", "a=b", 'a, "b"\nc')),
    ],
)
def test_text_is_never_a_formula_in_a_spreadsheet(project, text, cell):
    output = run(project, selecting(text).replace("as text", 'as "=name"'), "csv").stdout
    assert list(csv.reader(io.StringIO(output))) == [["'=name"], [cell]]


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.text('a="\x00\x07\x08\x1b\x7f\x9b\r\u202e', min_size=1))
def test_no_format_passes_a_control_character_and_json_keeps_the_text(project, text):
    outputs = {format: run(project, selecting(text), format).stdout for format in FORMATS}
    for output in outputs.values():
        assert {char for char in output if unicodedata.category(char) in ("Cc", "Cf")} == {"\n"}
    assert json.loads(outputs["json"]) == [{"text": text}]


def test_a_query_comes_from_a_file_or_by_name_or_is_long(project, tmp_path, monkeypatch):
    (tmp_path / "count.sql").write_text("\ufeff-- How many.\nselect count(*) as n from payments;")
    monkeypatch.setattr(sys.modules["fraudhouse.cli.sql"], "shipped", lambda folder: tmp_path)
    for query in (str(tmp_path / "count.sql"), "count", f"select 1 as n {' ' * 5000}"):
        assert run(project, query, "csv").stdout == "n\n1\n"
    assert "The ready-made queries are: count." in run(project, "cuont").stderr


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("delete from payments", "read-only"),
        ("select amuont from payments", "amount"),
        ("select from from", "syntax error"),
        ("-- only a comment", "empty"),
        ("select error('a' || chr(27))", "a\\x1b"),
    ],
)
def test_a_bad_query_is_a_short_error(project, query, cause):
    result = run(project, query)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_a_missing_warehouse_or_project_names_the_command_that_makes_it(tmp_path):
    assert "`fraudhouse init`" in run(tmp_path, "select 1").stderr
    (tmp_path / "dbt_project.yml").write_text("vars: {fraudhouse: {}}")
    assert "`fraudhouse build`" in run(tmp_path, "select 1").stderr


@pytest.mark.parametrize("format", FORMATS)
def test_an_endless_result_streams_and_ends_quietly_when_the_reader_leaves(project, format):
    command = [sys.executable, "-m", "fraudhouse", "sql", f"from range({10**15})"]
    with subprocess.Popen(
        [*command, "--format", format], cwd=project, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert len(process.stdout.read(100_000)) == 100_000
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_quick_commands_import_no_heavy_library(project):
    script = """
import sys
from fraudhouse.cli import main
for arguments in (["--help"], ["status"], ["sql", "from payments"]):
    try:
        main(arguments)
    except SystemExit:
        pass
print({"dbt", "numpy", "pandas", "pyarrow", "pydantic", "torch"} & set(sys.modules))
"""
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=project, capture_output=True, text=True
    )
    assert ran.stdout.splitlines()[-1] == "set()"
