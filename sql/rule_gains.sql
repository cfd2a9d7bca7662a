-- What does each rule, live or on trial, change beyond the model over all history?
select
    rule,
    action,
    is_trial,
    currency,
    matches,
    beyond_model,
    frauds_beyond_model,
    precision_beyond_model,
    money_beyond_model
from rule_results
order by rule, currency;
