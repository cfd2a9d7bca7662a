-- Which merchants did defrauded cards have in common, and how many cards are still at risk?
select
    merchants.merchant_id,
    cast(merchants.visited_from as date) as fortnight_from,
    merchants.cards,
    merchants.defrauded_cards,
    merchants.expected_defrauded_cards,
    count(at_risk.card_id) as cards_at_risk
from common_merchants as merchants
left join cards_at_risk as at_risk on merchants.merchant_id = at_risk.merchant_id
group by all
order by max(merchants.evidence) desc;
