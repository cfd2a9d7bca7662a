"""Finds the secrets that history holds, by the rules for new rows, and works out its clean form."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.load.cards import CardGuard, Use, mask_cards, redact
from fraudhouse.load.chunks import plain_name
from fraudhouse.load.engine import query
from fraudhouse.load.layouts import Layout
from fraudhouse.load.masking import describe, mask_secrets
from fraudhouse.load.secrets import is_named_like_a_secret, is_only_answers, plain_secret
from fraudhouse.load.stores import Cleaner, Store
from fraudhouse.load.texts import as_name
from fraudhouse.load.withheld import secret_in

_TRANSACTIONS, _REPORTS = "fh_transactions", "fh_label_reports"
_ID = "transaction_id"
#: The stored columns that hold values from the user's files, with the name that each was given.
_FROM_FILES = re.compile(r"(?:num|cat|keep)_(.+)|(?!(?:card|row|load|(?:loaded_)?run)_id)(.+)_id")
_MESSAGES = {
    "fh_findings": "words",
    "fh_reasons": "reason",
    "fh_rejected_rows": "reason",
    "fh_loads": "held_reason",
}
_REMOVED_REASON = "A column that held a secret, and has been removed"
#: How format 1 quoted the value that it rejected a row for.
_QUOTED_VALUE = re.compile(r"""(?<= is )(['"])(.*)\1(?=, )""", re.DOTALL)


class Purge:
    """Reads history once, and then knows how to clean each table."""

    def __init__(
        self, store: Store, layout: Layout, guard: CardGuard, found: Mapping[str, str]
    ) -> None:
        """`found` are the columns that hold secrets in new files."""
        self.store, self.layout, self.guard, self.found = store, layout, guard, found
        #: The stored columns to empty, with what they hold.
        self.emptied: dict[str, str] = {}
        self._replacements: dict[str, dict[str, str]] = defaultdict(dict)
        self._sources = {field.name: field.columns for field in layout.fields}
        for table in {_TRANSACTIONS, _REPORTS} & set(store.history):
            for batch in store.batches(table):
                self._search(batch)
        self._lookups = {
            name: (pa.array(pairs.keys()), pa.array(pairs.values()))
            for name, pairs in self._replacements.items()
        }

    @property
    def masked(self) -> list[str]:
        """The stored columns in which some values are masked or hashed."""
        return sorted(self._replacements.keys() - self.emptied)

    def cleaners(self) -> dict[str, Cleaner]:
        tables = self.store.history
        if not self.emptied and not self.masked:
            tables = [table for table in ("fh_rejected_rows", "fh_loads") if table in tables]
        return {table: partial(self._clean, table) for table in tables}

    def _search(self, batch: pa.RecordBatch) -> None:
        for name in batch.schema.names:
            given = _FROM_FILES.fullmatch(name)
            if name in self.emptied or not (given or name in self._sources) or name == "card_id":
                continue
            values = batch[name]
            # A role that was given up has only its stored name left.
            sources = list(self._sources.get(name) or filter(None, given.groups() if given else ()))
            if name == "card_last4":
                sources = [each for each in sources if "last" in each.lower()][:1] or sources[:1]
            secret = self._secret(sources, values)
            if secret and name == _ID:
                self._replace(name, values, self.guard.hash(values))
            elif secret and name not in ("occurred_second", "amount"):
                self.emptied[name] = secret
            elif values.type == pa.string() and (name != _ID or self.layout.of_kinds("id")):
                self._replace(name, values, self._protected(name, sources, batch))

    def _secret(self, sources: list[str], values: pa.Array) -> str | None:
        for place, source in enumerate(sources):
            part = values
            if len(sources) > 1 and values.type == pa.string():
                part = pc.list_slice(pc.split_pattern(values, "|"), place, place + 1).flatten()
            if secret := secret_in(source, part):
                return secret
            # A few stored codes could pass for a check's answers, until more of them came.
            if source in self.found and is_named_like_a_secret(source):
                has_codes = pc.match_substring_regex(as_name(part), r"\d{3}").true_count
                if has_codes:
                    return self.found[source]
            expression = self.layout.expressions.get(source)
            for read in expression.inputs if expression and not is_only_answers(part) else ():
                if secret := plain_secret(read, part):
                    return secret
        return None

    def _protected(self, name: str, sources: list[str], batch: pa.RecordBatch) -> pa.Array:
        text = batch[name]
        use: Use = "id" if name == _ID else "entity" if name.endswith("_id") else "text"
        if not set(map(plain_name, sources)) & set(map(plain_name, self.layout.not_card_numbers)):
            known = self._own_cards(text, batch)
            if len(sources) > 1:
                parts = pc.split_pattern(text, "|")
                safe = self.guard.protect(name, parts.values, known, use)
                lists = pa.ListArray.from_arrays(parts.offsets, safe, mask=parts.is_null())
                text = pc.binary_join(lists, "|")
            else:
                text = self.guard.protect(name, text, known, use)
        return mask_secrets(text) if use == "text" else text

    def _own_cards(self, text: pa.Array, batch: pa.RecordBatch) -> pa.Array:
        """The numbers in `text` that are their row's card, of which only the hash is stored."""
        cards: set[str] = set()
        if "card_last4" in batch.schema.names:
            rows = pa.table([text, batch["card_last4"], batch["card_id"]], ["text", "last", "card"])
            suspects = query(
                "select distinct regexp_replace(text, '\\D', '', 'g') as digits, last, card"
                " from batch where len(digits) >= 12 and contains(digits, last)",
                rows,
            )
            for digits, last, card in (row.values() for row in suspects.to_pylist()):
                ends = (end for end in range(len(digits) + 1) if digits.endswith(last, 0, end))
                numbers = (digits[end - n : end] for end in ends for n in range(12, 20) if n <= end)
                cards.update(number for number in numbers if self.guard.digest(number) == card)
        return pa.array(cards, pa.string())

    def _replace(self, name: str, old: pa.Array, new: pa.Array) -> None:
        is_changed = pc.not_equal(old, new)
        if is_changed.true_count:
            before, after = (each.filter(is_changed).to_pylist() for each in (old, new))
            self._replacements[name].update(zip(before, after, strict=True))

    def _clean(self, table: str, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        for name, values in columns.items():
            if name in self.emptied and table in (_TRANSACTIONS, _REPORTS):
                columns[name] = pa.nulls(len(values), values.type)
            elif values.type == pa.string():
                columns[name] = self._replaced(name, values)
        if table == _TRANSACTIONS and self.emptied:
            # With the rest of its row, a row's hash would give three digits away.
            sql = "select cast(hash(row_id) >> 1 as bigint) from batch"
            columns["row_hash"] = query(sql, pa.table({"row_id": batch["row_id"]}))[0]
        if table == "fh_loads":
            columns["path"] = change_each(columns["path"], mask_cards)
        if table == "fh_rejected_rows":
            columns[_ID] = change_each(columns[_ID], redact)
        if (message := _MESSAGES.get(table, "")) in columns:
            if "feature" in columns:
                columns |= self._clean_reasons(columns, message)
            else:
                columns[message] = change_each(columns[message], _without_value)
        if table == "fh_decisions" and self.emptied:
            columns["reasons"] = pa.nulls(len(batch), pa.string())
        if "profile" in columns:
            columns["profile"] = change_each(columns["profile"], self._clean_profile)
        if table == "fh_models":
            columns["feature_settings"] = change_each(columns["feature_settings"], mask_cards)
            columns |= self._retire_models(columns)
        return pa.table(columns).cast(batch.schema).combine_chunks().to_batches()[0]

    def _replaced(self, name: str, values: pa.Array) -> pa.Array:
        # An alert's subject is its card, another entity, or else the transaction.
        ids = [each for each in self._lookups if each.endswith("_id")]
        for each in {"linked_id": [_ID], "subject": ids}.get(name, [name]):
            if each in self._lookups:
                old, new = self._lookups[each]
                values = pc.coalesce(new.take(pc.index_in(values, old)), values)
        if name == "subject" and any(each.endswith("_id") for each in self.emptied):
            is_hash = pc.match_substring_regex(values, "^[0-9a-f]{64}$")
            values = pc.if_else(is_hash, values, self.guard.hash(values))
        return values

    def _clean_reasons(self, columns: dict[str, pa.Array], message: str) -> dict[str, pa.Array]:
        value = "value" if "value" in columns else "feature_value"
        is_secret, is_masked = (
            pc.match_substring_regex(columns["feature"], _features_of(names)).fill_null(False)
            for names in (list(self.emptied), self.masked)
        )
        if "record" in columns:  # Format 1 keeps drift in the same table.
            is_secret = pc.and_(is_secret, pc.equal(columns["record"], "reason"))
        redacted = change_each(pc.if_else(is_masked, columns[message], None), redact)
        return {
            message: pc.if_else(
                is_secret, _REMOVED_REASON, pc.coalesce(redacted, columns[message])
            ),
            value: pc.if_else(is_secret, None, columns[value]),
        }

    def _clean_profile(self, profile: str) -> str:
        is_secret = re.compile(_features_of(list(self.emptied))).search
        return json.dumps({k: v for k, v in json.loads(profile).items() if not is_secret(k)})

    def _retire_models(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        """A model holds values that it split on. With other feature settings it is replaced."""
        modelled = sorted(name for name in self.emptied if re.match("num_|cat_|.*_id$", name))
        if not modelled:
            return {}

        def retired(settings: str) -> str:
            return json.dumps(json.loads(settings) | {"secret columns": modelled}, sort_keys=True)

        return {
            "feature_settings": change_each(columns["feature_settings"], retired),
            "model": pa.nulls(len(columns["model"]), columns["model"].type),
        }


def _features_of(stored_columns: list[str]) -> str:
    """A pattern for the names of the features that are made from these columns."""
    names = [re.sub("^(?:num|cat)_|_id$", "", name) for name in stored_columns]
    return f"__(?:cat_|num_)?(?:{'|'.join(names)})(?:__|$)" if names else "^$"


def _without_value(reason: str) -> str:
    if "no known status" not in reason:
        reason = _QUOTED_VALUE.sub(lambda quoted: describe(quoted[2]), reason)
    return redact(reason)


def change_each(text: pa.Array, change: Callable[[str], str]) -> pa.Array:
    encoded = text.dictionary_encode()
    changed = pa.array(map(change, encoded.dictionary.to_pylist()), pa.string())
    return changed.take(encoded.indices)
