"""What a user should know about a proposal besides its roles."""

import shlex

import pyarrow.compute as pc

from fraudhouse.init.draft import Draft
from fraudhouse.init.sources import Sampled
from fraudhouse.quoting import quoted_name
from fraudhouse.settings import Settings


def notes_on(sampled: Sampled, draft: Draft, settings: Settings) -> list[str]:
    amount = draft.column_of("amount")
    is_negative = (
        amount
        and amount.name in draft.columns
        and 2 * pc.less(amount.numbers, 0).true_count > len(amount.filled)
    )
    could_be_cents = (
        amount and amount.has_whole_numbers and not settings.transactions.amount_in_cents
    )
    source = settings.transactions
    notes = {
        f"New rows are found by {source.rising}, which should have an index. A row that changes"
        f" later is read again only if its {source.rising} rises (--rising names another"
        " column).": source.rising,
        f"The layout is that of the preset {sampled.preset_name}.": sampled.preset_name,
        f"Joined on the id: {sampled.joined and sampled.joined.source.path}": sampled.joined,
        f"Times without an offset are read as {settings.timezone} (--timezone changes it).": (
            settings.time and settings.time_unit in (None, "excel")
        ),
        "All amounts are whole. If they are cents, set `amount_in_cents: true` under"
        " `transactions`.": could_be_cents,
        _turning_round(settings.amount or ""): is_negative,
        "No amount was found (--amount names one).": not settings.amount,
        "Disputes are read from the transactions' own files. A dispute comes weeks after its"
        " payment, so let each new export reach back at least `label_delay_days` days.": any(
            not feed.rising and (feed.path, feed.table) == (source.path, source.table)
            for feed in settings.labels
        ),
        "No id was found, so one is derived from each row (--id names one).": not settings.id,
        "No time was found, so history is not used (--time names one).": not settings.time,
        "No card was found (--entity card=COL names one).": "card" not in settings.entities,
        "No labels were found, so rows are only ranked by how unusual they are (--label and"
        " --labels name some).": not (settings.label or settings.labels),
    }
    return [note for note, applies in notes.items() if applies]


def _turning_round(amount: str) -> str:
    name, signs = quoted_name(amount), "'[-\N{MINUS SIGN}()]'"
    unsigned = f"regexp_replace({name}, {signs}, '', 'g')"
    sql = f"if(regexp_matches({name}, {signs}), {unsigned}, '-' || {name})"
    flags = shlex.join(["--expression", f"paid={sql}", "--amount", "paid", "--exclude", amount])
    return (
        "Most amounts are negative, and only a positive one counts as money at risk. If they are"
        f" what the cards paid, run init again with: {flags}"
    )
