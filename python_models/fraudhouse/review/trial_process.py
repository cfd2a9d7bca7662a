"""The process in which a rule is tried. It reads its task from standard input."""

import json
import sys
from pathlib import Path
from typing import Any

import duckdb

from fraudhouse.alerts.rules import checked_rules, matching_sql
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.keys import read_key
from fraudhouse.monitor.report.queries import rows
from fraudhouse.project_file import read_settings, warehouse_folder
from fraudhouse.publish.reader import open_published
from fraudhouse.settings.alerts import Rule

_MOST_BYTES = 2**30
_TOO_MUCH_MEMORY = "The rule needs more than 1 GiB of memory. Make it simpler, and try again."
_HISTORY = """
    select
        count(*) as payments, count(is_fraud) as labelled, count(*) filter (is_fraud) as frauds,
        min(occurred_at) as first_at, max(occurred_at) as last_at
    from rule_inputs
"""
_COUNTS = """
    select
        count(*) as matches,
        count(is_fraud) as labelled,
        count(*) filter (is_fraud) as frauds,
        count(*) filter (overrules) as beyond_model,
        count(is_fraud) filter (overrules) as labelled_beyond_model,
        count(*) filter (overrules and is_fraud) as frauds_beyond_model
    from matched
"""
_MONEY = """
    select
        currency,
        coalesce(sum(spend) filter (overrules and is_fraud), 0) as beyond_model,
        coalesce(sum(spend) filter (is_fraud), 0) as fraud,
        coalesce(sum(spend) filter (not is_fraud), 0) as genuine
    from matched where amount is not null and is_fraud is not null
    group by currency order by count(*) desc, currency
"""
_EXAMPLES = """
    from matched
    qualify row_number() over (
        partition by is_fraud order by overrules desc, spend desc, transaction_id
    ) <= 4
    order by is_fraud desc nulls last, spend desc, transaction_id
"""


def measure(project_dir: Path, condition: str, action: str) -> dict[str, Any]:
    """Counts as `rule_results` does. A match `overrules` where the model alone did otherwise."""
    with open_published(project_dir) as published:
        # Spark's published tables are views of the files there.
        copies = (warehouse_folder(project_dir) / "parquet").resolve()
        published.execute("set allowed_directories = [$1]", [str(copies)])
        published.execute(
            f"set threads = 2; set memory_limit = '{_MOST_BYTES}B'; set temp_directory = '';"
            " set enable_external_access = false; set lock_configuration = true"
        )
        _limit_memory()
        settings, key = read_settings(project_dir), read_key(project_dir)
        matching = matching_sql(settings, key, condition)
        on_trial = settings.model_copy(update={"rules": [Rule(name="trial", when=condition)]})
        [rule] = checked_rules(on_trial, CardGuard(key))
        published.execute(
            f"""
            create temp table matched as
            select
                transaction_id, amount, currency, is_fraud,
                is_alert = {action == "never"} as overrules,
                greatest(amount, 0)::double as spend
            from ({matching})
            """
        )
        [history] = rows(published, _HISTORY)
        [counts] = rows(published, _COUNTS)
        return {
            "condition": rule.when,
            "history": history,
            "counts": counts,
            "money": rows(published, _MONEY),
            "examples": [row["transaction_id"] for row in rows(published, _EXAMPLES)],
        }


def _limit_memory() -> None:
    """DuckDB's own limit does not cover what a function such as `repeat` makes."""
    if sys.platform == "linux":
        import resource

        # Libraries reserve much that they never touch, so the limit is on what is added.
        pages = int(Path("/proc/self/statm").read_text().split()[5])
        most = pages * resource.getpagesize() + _MOST_BYTES
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main() -> None:
    project_dir, condition, action = json.load(sys.stdin)
    try:
        outcome = measure(Path(project_dir), condition, action)
    except (MemoryError, duckdb.OutOfMemoryException):
        outcome = {"problem": _TOO_MUCH_MEMORY}
    except FraudhouseError as error:
        # The check of a rule runs it on one row, and quotes what DuckDB said.
        outcome = {"problem": _TOO_MUCH_MEMORY if "Out of Memory" in str(error) else str(error)}
    except duckdb.Error as error:
        outcome = {"problem": f"The rule cannot run. {str(error).splitlines()[0][:300]}"}
    json.dump(outcome, sys.stdout, default=str)


if __name__ == "__main__":
    main()
