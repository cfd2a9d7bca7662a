"""Why a payment was not approved."""

from collections.abc import Sequence

from fraudhouse.online.engine import Assessment, Engine


def reasons_for(assessments: Sequence[Assessment], engine: Engine) -> dict[str, list[str]]:
    """By id. The model is asked only where its score is a cause, as that takes milliseconds."""
    flagged = [each for each in assessments if each.decision != "approve"]
    reasons = {each.transaction_id: _besides_the_score(each) for each in flagged}
    decline_above = engine.settings.decline_above or 1
    high = [
        each
        for each in flagged
        if each.is_over_threshold or (each.fraud_probability or 0) > decline_above
    ]
    for each, of_the_score in zip(high, engine.reasons(high), strict=True):
        reasons[each.transaction_id] += of_the_score
    return reasons


def _besides_the_score(assessment: Assessment) -> list[str]:
    reasons = [f"It meets the rule {name}" for name in assessment.rules]
    if earlier := assessment.confirmed_fraud_id:
        reasons.insert(
            0, f"A verdict confirmed fraud on this card, in its earlier payment {earlier}"
        )
    return reasons
