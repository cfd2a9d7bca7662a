# Every built-in feature. docs/features.md says what `aggregate`, `of`, `per`, `window`, `where`,
# `over` and `formula` mean. An entry that needs a role that a project lacks is left out.
#
# A name starts with its kind: `row`, `num` and `cat` come from the row itself, `seen` from earlier
# rows, and `known` from earlier labels. Stored models depend on the names and values, so add
# entries, and do not change them. An entry stands for one feature for each value of these:
#   {entity}    each entity                   {other}    each entity but the card
#   {number}    each `numeric` column         {category} each `categorical` column
#   {partner}   each {other}, and the first two categories
#   {span}      each of the entry's `windows`; `habit` is the whole lookback
#
# Only built-in features have these:
#   parts       aggregates and formulas that the entry's `formula` reads. An aggregate takes `per`,
#               `where`, `over` and the span from its entry, unless it has its own.
#   whole_days  counts earlier whole days only, which costs a join in place of a sort
#   spend       the amount, or 0 if that is negative or missing
#
# The words are templates over {subject} ("card"), {here} ("on this card"), {span} ("the last
# hour"), {column}, {value} and {s}, a plural's ending:
#   topic       features with one topic make one reason
#   title       what the feature is
#   unit        how its value is written: a key of `wording.UNITS`
#   sentence    the reason; `missing` is the reason where there is no value
#   habit       what of the card's own past the value is set beside: its `amount`, the `gap` between
#               its payments, their `count` in the span, its usual value of the `column`, or `none`
#               where the sentence compares already. Otherwise it is set beside all cards.
#   is_vague    any other unusual fact about the same entity makes a better first reason

# ---- The row itself

row__amount:
  formula: amount
  topic: amount
  title: The amount
  unit: money
  sentence: The amount is {value}
  habit: amount

row__cents:
  formula: abs(amount) % 1
  topic: amount
  title: The amount's cents
  unit: cents
  sentence: The amount ends in {value}

row__hour:
  formula: (occurred_second - floor(occurred_second / 86400) * 86400) / 3600
  topic: time
  title: The time of day
  unit: hour
  sentence: Made at {value} UTC

row__weekday:
  # Monday is 0. The epoch fell on a Thursday.
  formula: (floor(occurred_second / 86400) % 7 + 10) % 7
  topic: time
  title: The day of the week
  unit: weekday
  sentence: Made on a {value}

cat__row__currency:
  # A category's code is cut to the 24 bits that a float holds exactly.
  formula: currency_code % 16777216
  topic: currency
  title: The currency
  unit: text
  sentence: The currency is {value}
  missing: No currency is given

num__{number}:
  formula: num_{number}
  topic: "{column}"
  title: "{column}"
  sentence: "{column} is {value}"
  missing: No {column}
  habit: column

cat__{category}:
  formula: cat_{category} % 16777216
  topic: "{column}"
  title: "{column}"
  unit: text
  sentence: "{column} is {value}"
  missing: No {column}

# ---- Each entity's earlier attempts. A refund is no attempt, and only an approved one is spending.

seen__{entity}__count_{span}:
  aggregate: count
  per: "{entity}"
  windows: [1m, 10m, 1h, 1d, 7d, habit]
  topic: "{subject} activity"
  title: Payments {here} in {span}
  unit: count
  sentence: "{value} earlier payment{s} {here} in {span}"
  habit: count

seen__{entity}__since_last:
  aggregate: since_last
  per: "{entity}"
  topic: "{subject} activity"
  title: Time since the previous payment {here}
  unit: duration
  sentence: The previous payment {here} was {value} earlier
  missing: The first payment {here} in {span}
  habit: gap

seen__{entity}__since_first:
  aggregate: since_first
  per: "{entity}"
  topic: new {subject}
  is_vague: true
  title: Time since the first payment {here} in {span}
  unit: duration
  sentence: The first payment {here} in {span} was {value} earlier
  missing: The first payment {here} in {span}

seen__{entity}__declines_{span}:
  aggregate: count
  per: "{entity}"
  where: status = 'declined'
  windows: [1h, 1d, habit]
  topic: "{subject} declines"
  title: Declined attempts {here} in {span}
  unit: count
  sentence: "{value} declined attempt{s} {here} in {span}"

seen__{entity}__decline_share_{span}:
  formula: declines / nullif(attempts, 0)
  parts:
    declines: {aggregate: count, where: status = 'declined'}
    attempts: {aggregate: count}
  per: "{entity}"
  windows: [1h, 1d, habit]
  topic: "{subject} declines"
  is_vague: true
  title: The declined share of the attempts {here} in {span}
  unit: share
  sentence: "{value} of the attempts {here} in {span} were declined"
  missing: No earlier payment {here} in {span}

seen__{entity}__mean_{span}:
  aggregate: mean
  of: spend
  per: "{entity}"
  where: status = 'approved'
  windows: [1h, 1d, 7d, habit]
  topic: "{subject} spending"
  is_vague: true
  title: The mean payment {here} in {span}
  unit: money
  sentence: Payments {here} averaged {value} in {span}
  missing: Nothing was spent {here} in {span}
  habit: amount

seen__{entity}__max_{span}:
  aggregate: max
  of: spend
  per: "{entity}"
  where: status = 'approved'
  windows: [1d, 7d]
  topic: "{subject} spending"
  is_vague: true
  title: The largest payment {here} in {span}
  unit: money
  sentence: The largest payment {here} in {span} was {value}
  missing: Nothing was spent {here} in {span}
  habit: amount

seen__{entity}__total_{span}:
  aggregate: sum
  of: spend
  per: "{entity}"
  where: status = 'approved'
  windows: [1d]
  topic: "{subject} activity"
  title: Spending {here} in {span}
  unit: money
  sentence: "{value} spent {here} in {span}"
  habit: amount

seen__{entity}__amount_to_habit:
  formula: &against_the_mean spend * payments / nullif(total, 0)
  parts: &payments_and_total
    payments: {aggregate: count, of: spend}
    total: {aggregate: sum, of: spend}
  per: "{entity}"
  where: status = 'approved'
  topic: amount
  title: The amount over the mean {here}
  sentence: The amount is {value} times the average {here}
  missing: Nothing was spent {here} in {span}
  habit: none

seen__{entity}__max_to_habit_{span}:
  formula: largest * payments / nullif(total, 0)
  parts:
    largest: {aggregate: max, of: spend}
    payments: {aggregate: count, of: spend, window: null}
    total: {aggregate: sum, of: spend, window: null}
  per: "{entity}"
  where: status = 'approved'
  windows: [7d]
  topic: "{subject} spending"
  is_vague: true
  title: The largest payment {here} in {span} over the mean
  sentence: The largest payment {here} in {span} was {value} times its average
  missing: Nothing was spent {here} in {span}
  habit: none

seen__{entity}__mean_to_habit_{span}:
  formula: recent_total * payments / nullif(total, 0) / nullif(recent_payments, 0)
  parts:
    recent_payments: {aggregate: count, of: spend}
    recent_total: {aggregate: sum, of: spend}
    payments: {aggregate: count, of: spend, window: null}
    total: {aggregate: sum, of: spend, window: null}
  per: "{entity}"
  where: status = 'approved'
  windows: [7d]
  topic: "{subject} spending"
  is_vague: true
  title: The mean payment {here} in {span} over its usual mean
  sentence: Payments {here} in {span} averaged {value} times its usual amount
  missing: Nothing was spent {here} in {span}
  habit: none

# ---- The card together with a merchant, a device, a category or a place

seen__card__count_with__{partner}:
  aggregate: count
  per: [card, "{partner}"]
  topic: card and {column}
  title: The card's payments with this {column} in {span}
  unit: count
  sentence: "{value} earlier payment{s} of this card with this {column} in {span}"
  missing: No {column}

seen__card__amount_to_habit_with__{partner}:
  formula: *against_the_mean
  parts: *payments_and_total
  per: [card, "{partner}"]
  where: status = 'approved'
  topic: card and {column}
  title: The amount over the card's mean with this {column}
  sentence: The amount is {value} times this card's average with this {column}
  missing: This card has not paid with this {column} in {span}
  habit: none

seen__card__first_use__{other}:
  formula: 1 - sign(uses)
  parts:
    uses: {aggregate: count}
  per: [card, "{other}"]
  topic: card and {column}
  title: Whether the {column} is new to the card in {span}
  unit: not
  sentence: This card has {value}used this {column} in {span}
  missing: No {column}

seen__card__distinct_{span}__{other}:
  aggregate: distinct
  of: "{other}"
  per: card
  windows: [1d]
  topic: card activity
  title: Different {column} values on this card in {span}
  unit: count
  sentence: This card used {value} different {column}{s} in {span}

seen__card__countries_{span}:
  aggregate: distinct
  of: country
  per: card
  windows: [1d, habit]
  topic: card's places
  title: Different countries on this card in {span}
  unit: count
  sentence: The number of countries where this card paid in {span} is {value}

seen__{other}__other_cards:
  formula: by_all - by_this_card
  parts:
    by_all: {aggregate: count}
    by_this_card: {aggregate: count, per: [card, "{other}"]}
  per: "{other}"
  topic: shared {subject}
  title: Other cards' payments {here} in {span}
  unit: count
  sentence: Other cards made {value} payment{s} {here} in {span}
  missing: No card is given

seen__{other}__cards_{span}:
  aggregate: distinct
  of: card
  per: "{other}"
  windows: [1h, habit]
  topic: shared {subject}
  title: Different cards {here} in {span}
  unit: count
  sentence: "{value} different card{s} paid {here} in {span}"

seen__card__distance:
  formula: kilometres
  parts: &journey
    from_latitude: {aggregate: previous, of: latitude}
    from_longitude: {aggregate: previous, of: longitude}
    haversine:
      formula: >-
        power(sin(radians(latitude - from_latitude) / 2), 2)
        + cos(radians(latitude)) * cos(radians(from_latitude))
        * power(sin(radians(longitude - from_longitude) / 2), 2)
    kilometres: {formula: "2 * 6371 * atan2(sqrt(abs(haversine)), sqrt(abs(1 - haversine)))"}
    gap: {aggregate: since_last}
  per: card
  where: &has_a_place latitude is not null and longitude is not null
  topic: card's places
  title: Kilometres from the card's previous payment
  sentence: Made {value} km from this card's previous payment
  missing: No distance from this card's previous payment is known

seen__card__speed:
  formula: kilometres * 3600 / gap
  parts: *journey
  per: card
  where: *has_a_place
  topic: card's places
  title: Kilometres an hour from the card's previous payment
  sentence: Getting here from this card's previous payment takes {value} km an hour
  missing: No distance from this card's previous payment is known

# ---- Each entity's labels, by the time at which they became known

known__{entity}__frauds_{span}:
  aggregate: count
  over: frauds
  per: "{entity}"
  windows: [7d, habit]
  topic: "{subject} fraud history"
  title: Frauds reported {here} in {span}
  unit: count
  sentence: "{value} fraud{s} reported {here} in {span}"

known__{entity}__fraud_rate_{span}:
  formula: frauds / nullif(greatest(labels, frauds), 0)
  parts: &frauds_and_labels
    frauds: {aggregate: count, over: frauds}
    labels: {aggregate: count, over: labels}
  per: "{entity}"
  windows: [7d, habit]
  topic: "{subject} fraud history"
  title: The share of fraud in the labels {here} of {span}
  unit: share
  sentence: "{value} of the labels that arrived {here} in {span} said fraud"
  missing: No label arrived {here} in {span}

known__{entity}__amount_to_genuine:
  formula: *against_the_mean
  parts: *payments_and_total
  over: genuine
  per: "{entity}"
  topic: amount
  title: The amount over the mean genuine one {here}
  sentence: The amount is {value} times the average genuine payment {here}
  missing: No payment {here} was cleared as genuine in {span}
  habit: none

known__{entity}__amount_deviations:
  formula: (spend - average) / sqrt(greatest(average_square - power(average, 2), 0) + 1)
  parts:
    average: {aggregate: mean, of: spend}
    average_square: {aggregate: mean, of: spend_squared}
  over: genuine
  per: "{entity}"
  topic: amount
  title: The amount's distance from the genuine ones {here}
  sentence: The amount is {value} standard deviations from the genuine payments {here}
  missing: No payment {here} was cleared as genuine in {span}
  habit: none

known__card__max_to_genuine_{span}:
  # A card that is being spent from stands out before any of its frauds is reported.
  formula: largest / nullif(largest_genuine, 0)
  parts:
    largest: {aggregate: max, of: spend, where: status = 'approved'}
    largest_genuine: {aggregate: max, of: spend, over: genuine, window: null}
  per: card
  windows: [1d, 7d]
  topic: card spending
  title: The largest payment on this card in {span} over its largest genuine one
  sentence: The largest payment on this card in {span} was {value} times its largest genuine one
  missing: No payment on this card in {span} can be set beside a genuine one
  habit: none

known__{entity}__smallest_fraud:
  aggregate: min
  of: spend
  over: frauds
  per: "{entity}"
  topic: "{subject} fraud history"
  title: The smallest known fraud {here}
  unit: money
  sentence: The smallest fraud reported {here} in {span} was for {value}
  missing: No fraud reported {here} in {span}
  habit: none

known__{entity}__since_first_fraud:
  aggregate: since_first
  over: frauds
  per: "{entity}"
  topic: "{subject} fraud history"
  title: Time since the first known fraud {here}
  unit: duration
  sentence: The first known fraud {here} was {value} earlier
  missing: No fraud reported {here} in {span}
  habit: none

known__{entity}__since_last_fraud:
  aggregate: since_last
  over: frauds
  per: "{entity}"
  topic: "{subject} fraud history"
  title: Time since the latest known fraud {here}
  unit: duration
  sentence: The latest known fraud {here} was {value} earlier
  missing: No fraud reported {here} in {span}
  habit: none

known__{entity}__since_last_genuine:
  aggregate: since_last
  over: genuine
  per: "{entity}"
  topic: "{subject} fraud history"
  title: Time since the latest known genuine payment {here}
  unit: duration
  sentence: The latest payment {here} known to be genuine was {value} earlier
  missing: No payment {here} was cleared as genuine in {span}

known__{entity}__fraud_after_genuine:
  formula: since_genuine - since_fraud
  parts:
    since_genuine: {aggregate: since_last, over: genuine}
    since_fraud: {aggregate: since_last, over: frauds}
  per: "{entity}"
  topic: "{subject} fraud history"
  title: Time from the latest genuine payment {here} to the latest fraud
  unit: order
  sentence: The latest known fraud {here} came {value} the latest genuine payment
  missing: The labels {here} in {span} are not a mix of fraud and genuine

# ---- The history of each category's value. A table may have fifty categories.

seen__category__count__{category}:
  aggregate: count
  per: &category_and_currency ["cat_{category}", currency]
  whole_days: true
  topic: "{column}"
  title: Payments {here} in {span}
  unit: count
  sentence: "{value} payment{s} {here} in {span}"
  missing: No {column}

seen__category__amount_to_habit__{category}:
  formula: *against_the_mean
  parts: *payments_and_total
  per: *category_and_currency
  where: status = 'approved'
  whole_days: true
  topic: amount
  title: The amount over the mean {here}
  sentence: The amount is {value} times the average {here}
  missing: Nothing was spent {here} in {span}
  habit: none

known__category__fraud_rate__{category}:
  # Ten more genuine rows keep one fraud in a rare value from looking like a rule.
  formula: frauds / (labels + 10)
  parts: *frauds_and_labels
  per: *category_and_currency
  whole_days: true
  topic: "{column}"
  title: The share of fraud {here}
  unit: share
  sentence: About {value} of payments {here} were fraud in {span}
  missing: No {column}
