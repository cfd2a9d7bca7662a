"""What a rule may read, and the checks of the user's rules before a build spends any time."""

import difflib
from typing import Literal, NamedTuple

import pyarrow as pa

from fraudhouse.alerts.rule_cards import with_hashed_cards
from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import CardGuard
from fraudhouse.load.chunks import plain_name
from fraudhouse.load.engine import query
from fraudhouse.load.expressions import Expression
from fraudhouse.load.fields import possible_fields
from fraudhouse.quoting import quoted_name
from fraudhouse.settings import Settings
from fraudhouse.settings.alerts import Rule

_SCORES = {
    "fraud_probability": "The calibrated probability of fraud. Null if the model had no labels.",
    "anomaly_score": "The VAE's reconstruction error. Null for a method without a VAE.",
    "graph_score": "The GAT's own score. Null for a method without a GAT.",
}
_EXAMPLES = {"string": "'1'", "timestamp": "'2000-01-01'"}
_MOST_NAMES_SHOWN = 40


class Input(NamedTuple):
    origin: Literal["transactions", "scores", "features", "lists", "frauds"]
    #: Its column there. For a list or a count of frauds, the transaction's column with the entity.
    column: str
    type: str
    description: str


def readable_columns(settings: Settings) -> dict[str, Input]:
    """What a rule may read, by name: nothing that is known only later."""
    frauds = {
        f"{entity}_known_frauds": Input(
            "frauds",
            f"{entity}_id",
            "bigint",
            f"The {entity}'s payments that were known as fraud before this one's second.",
        )
        for entity in (settings.entities if settings.uses_labels else ())
    }
    features = {
        name: Input("features", f"feature_{name}", "double", "Your feature.")
        for name in settings.features
    }
    readable = _of_the_payment(settings)
    readable |= {name: each for name, each in (frauds | features).items() if name not in readable}
    for name, source in settings.lists.items():
        if source.entity not in settings.entities:
            raise FraudhouseError(
                f"Setting `lists.{name}`: there is no entity `{source.entity}`. Name one of those"
                f" under `entities`: {', '.join(settings.entities) or 'there are none yet'}."
            )
        if name in (*readable, "is_fraud") or _is_reserved(name):
            raise FraudhouseError(
                f"Setting `lists.{name}`: a column, a feature or SQL itself has that name already."
                " Give the list another."
            )
        description = f"Whether the {source.entity} was on this list."
        readable[name] = Input("lists", f"{source.entity}_id", "boolean", description)
    return readable


def _of_the_payment(settings: Settings) -> dict[str, Input]:
    texts = {"transaction_id": "The transaction's id.", "currency": "The currency of the amount."}
    texts |= {f"{entity}_id": f"Identifies the {entity}." for entity in settings.entities}
    texts |= {"card_last4": "The card's last four digits."} if "card" in settings.entities else {}
    built_in = {
        **{name: Input("transactions", name, "string", words) for name, words in texts.items()},
        "occurred_at": Input("transactions", "occurred_at", "timestamp", "Its time, in UTC."),
        "amount": Input(
            "transactions", "attempted_amount", "decimal(18, 4)", "The amount as it was attempted."
        ),
        **{name: Input("scores", name, "double", words) for name, words in _SCORES.items()},
        "is_alert": Input("scores", "is_alert", "boolean", "Whether it is flagged."),
    }
    labels = {name.lower() for name in ("is_fraud", settings.label, *settings.label_time) if name}
    readable = dict(built_in)
    for field in possible_fields(settings):
        if field.kind in ("number", "category", "kept") and field.columns[0].lower() not in labels:
            own = Input("transactions", field.name, field.sql_type, "Your column.")
            readable.setdefault(field.columns[0].lower(), own)
    return readable


def _is_reserved(name: str) -> bool:
    found = query(
        "from duckdb_keywords() where keyword_name = $name"
        " and keyword_category in ('reserved', 'type_function')",
        name=name,
    )
    return bool(len(found))


def checked_rules(settings: Settings, guard: CardGuard) -> list[Rule]:
    """The rules as they are run and stored: sound, and with hashes in place of their cards."""
    exempt = set(map(plain_name, settings.not_card_numbers))
    fields = possible_fields(settings)
    as_they_are = [field.name for field in fields if exempt & set(map(plain_name, field.columns))]
    rules = [
        rule.model_copy(update={"when": with_hashed_cards(rule.when, guard, as_they_are)})
        for rule in settings.rules
    ]
    check_rules(settings.model_copy(update={"rules": rules}))
    return rules


def names_read(rules: list[Rule]) -> list[str]:
    conditions = (Expression(rule.name, rule.when, "rules") for rule in rules)
    return sorted({name.lower() for condition in conditions for name in condition.inputs})


def matching_sql(settings: Settings, key: bytes | None, condition: str) -> str:
    """A query of the rows of the published `rule_inputs` that meet a condition. Run it in UTC."""
    trial = settings.model_copy(update={"rules": [Rule(name="trial", when=condition)]})
    try:
        (rule,) = checked_rules(trial, CardGuard(key))
    except FraudhouseError as error:
        message = str(error).replace("Setting `rules.trial`", "This rule cannot run")
        raise FraudhouseError(message) from None
    return f"select * from rule_inputs where {is_met(rule)}"


def is_met(rule: Rule) -> str:
    """A row on which a rule fails, as a cast may, does not meet it."""
    return f"coalesce(try(\n{rule.when}\n), false)"


def check_rules(settings: Settings) -> None:
    readable = readable_columns(settings)
    for rule in settings.rules:
        condition = Expression(rule.name, rule.when, setting="rules")
        problem = f"Setting `rules.{rule.name}`:"
        if rule.since and not settings.time:
            raise FraudhouseError(
                f"{problem} `since` needs the time of each transaction. Set `time`, or remove it."
            )
        if unknown := [name for name in condition.inputs if name.lower() not in readable]:
            advice = _advice(unknown[0].lower(), list(readable), settings)
            raise FraudhouseError(f"{problem} a rule cannot read `{unknown[0]}`. {advice}")
        # A row of made-up values brings out a constant that does not fit its column.
        row = {name: _example(readable[name.lower()].type) for name in condition.inputs}
        if condition.evaluate(row, 1).type != pa.bool_():
            raise FraudhouseError(f"{problem} it must be true or false, as `amount > 500` is.")
        Expression(rule.name, is_met(rule), setting="rules").evaluate(row, 1)


def _advice(name: str, readable: list[str], settings: Settings) -> str:
    if name.removesuffix("_known_frauds") in set(settings.entities) - {name}:
        return "That needs a `time` role, labels, and a `label_delay_days` above 0."
    if name in ("is_fraud", str(settings.label).lower()):
        counts = [each for each in readable if each.endswith("_known_frauds")]
        instead = f" For those known by then, read {' or '.join(counts)}." if counts else ""
        return f"A payment's own label is known only later.{instead}"
    close = difflib.get_close_matches(name, readable, n=1)
    written = [each if each.isidentifier() else quoted_name(each) for each in readable]
    shown = ", ".join(written[:_MOST_NAMES_SHOWN]) + " and more" * bool(written[_MOST_NAMES_SHOWN:])
    return (
        f"{f'Did you mean `{close[0]}`? ' if close else ''}It can read {shown}. Put text in single"
        " quotes, and list other columns under `keep`."
    )


def _example(kind: str) -> pa.Array:
    return query(f"select cast({_EXAMPLES.get(kind, 1)} as {kind})")[0].combine_chunks()
