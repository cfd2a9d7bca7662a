# Known layouts. presets.py says what each key means. Signatures, features and left-out columns are
# patterns over names in lower case, with _ between the words.
# Each source says whose word it is: `own` is the publisher's documentation or SDK, and `third
# party` is other people's code or samples. What a status means for fraud is our reading of it.

# A narrower layout comes before a wider one.
transactions:
  ulb_2023:
    signature: id v1 v14 v28 amount
    sources: {own: The header of creditcard_2023.csv.}
    # The id follows the label in this file. It names a row, and no model sees it.
    roles: {id: id, amount: Amount, label: Class}
    numeric: v\d+
    label_delay_days: 0

  ieee_cis:
    signature: transaction_id transaction_dt transaction_amt card1
    sources: {own: The headers of the IEEE-CIS Fraud Detection files.}
    roles: {id: TransactionID, time: TransactionDT, amount: TransactionAmt, label: isFraud}
    time_unit: seconds
    entities: {card: [card1, addr1]}
    numeric: >-
      [cdv]\d+ dist[12] id_(0\d|10|11)
      card[1235] addr[12] id_(13|14|17|18|19|20|21|22|24|25|26|32)
    categorical: >-
      product_cd card[46] [pr]_emaildomain m\d device_(type|info)
      id_(12|15|16|23|27|28|29|30|31|3[3-8])
    joined_file: [transaction, identity]
    label_delay_days: 7

  ulb:
    signature: v1 v14 v28 amount
    sources: {own: The header of creditcard.csv.}
    roles: {time: Time, amount: Amount, label: Class}
    time_unit: seconds
    numeric: v\d+
    label_delay_days: 0

  handbook:
    signature: transaction_id tx_datetime customer_id terminal_id tx_amount
    sources: {own: The columns of the Fraud Detection Handbook's simulated data.}
    roles: {id: TRANSACTION_ID, time: TX_DATETIME, amount: TX_AMOUNT, label: TX_FRAUD}
    entities: {card: [CUSTOMER_ID], terminal: [TERMINAL_ID]}
    left_out:
      tx_fraud_scenario: leaks the label
      tx_time_(seconds|days): repeats the time
    label_delay_days: 7

  sparkov:
    signature: trans_date_trans_time cc_num merchant category amt
    sources: {own: The header of Sparkov's simulated data.}
    roles: {id: trans_num, time: trans_date_trans_time, amount: amt, label: is_fraud}
    entities: {card: [cc_num], merchant: [merchant]}
    expressions:
      age: >-
        date_sub('year', try_cast("dob" as timestamp),
        try_cast("trans_date_trans_time" as timestamp))
      distance_km: >-
        6371 * sqrt(pow(radians(try_cast("merch_lat" as double))
        - radians(try_cast("lat" as double)), 2) + pow((radians(try_cast("merch_long" as double))
        - radians(try_cast("long" as double))) * cos(radians(try_cast("lat" as double))), 2))
    numeric: city_pop age distance_km
    categorical: category gender
    left_out:
      state job lat long: personal details
      merch_(lat|long): used only for the distance
      unix_time: repeats the time
    label_delay_days: 7

  stripe:
    signature: >-
      id created(_date)?_utc amount currency
      dispute_(date_utc|reason|status)|amount_refunded|seller_message|converted_amount
    sources:
      third party: The dashboard's export, from published samples. Its statuses are incomplete.
    roles: {id: id, amount: Amount, currency: Currency, status: Status}
    # A refunded payment keeps its one row.
    status_values:
      approved: [paid, refunded, partially refunded, uncaptured, disputed]
      declined: [failed, blocked]
    where: [lower("Mode") is distinct from 'test']
    left_out:
      disputed?_.*: leaks the label
      converted_.* tax interchange_costs merchant_service_charge: known only after the payment
      description .*_metadata: personal details

  stripe_charges:
    signature: >-
      id amount created currency status
      amount_refunded|balance_transaction(_id)?|failure_code|outcome_type
    sources:
      own: >-
        stripe-python 17.2.0 (_charge.py), get_charge_columns.sql in
        https://github.com/fivetran/dbt_stripe, and
        https://docs.stripe.com/data/query-disputes-and-fraud-data. Sigma's full schema was not seen.
      third party: The minor units, from copies of https://docs.stripe.com/currencies.
    roles: {id: id, time: created, amount: amount, currency: currency, status: status}
    amount_in_cents: true
    minor_units: {ISK: 2, UGX: 2, MGA: 0}
    entities:
      merchant: [connected_account_id]
    status_values:
      approved: [succeeded, pending]
      declined: [failed]
    where: ["lower(\"livemode\") not in ('false', 'f', '0') or \"livemode\" is null"]
    left_out:
      disputed?(_.*)? fraud_details_.*: leaks the label
      ? >-
        failure_.* balance_transaction(_id)? receipt_(number|url) shipping_(carrier|tracking_number)
        fivetran_.*
      : known only after the payment
      description metadata(_.*)?: personal details

  adyen_accounting:
    signature: psp_reference booking_date main_currency main_amount record_type
    sources:
      own: >-
        https://docs.adyen.com/reporting/invoice-reconciliation/payment-accounting-report, for the
        first columns and for the repeated Psp Reference.
      third party: The other columns, the record types and the payment methods.
    roles:
      id: Psp Reference
      time: Booking Date
      amount: Main Amount
      currency: Main Currency
      status: Record Type
    status_values:
      approved: [authorised, sentforsettle, settled, settledbulk, settledexternally,
        settledexternallywithinfo, settledininstallments]
      declined: [refused, error]
      refund: [refunded, refundedbulk, refundedexternally, refundedexternallywithinfo,
        refundedininstallments]
      # Received has no outcome yet: the attempt is the row that has one.
      ignore: [received, authorisedpending, sentforrefund, refundauthorised, refundfailed,
        refundedreversed, settledinstallment, refundedinstallment, capturefailed, cancelled, expired,
        handledexternally, chargeback, chargebackexternally, chargebackexternallywithinfo,
        chargebackreversed, chargebackreversedexternallywithinfo, secondchargeback, receivedpayout,
        refusedpayout, sentforpayout, payoutauthorised, payouterror, payoutfailed, paidout,
        paidoutexternally, paidoutexternallywithinfo, paidoutreversed, fee, invoicededuction,
        paymentcost, merchantpayout]
    where: &adyen_cards
      - >-
        coalesce(lower("Payment Method"), '') not in ('ideal', 'sepadirectdebit',
        'banktransfer_iban', 'directebanking', 'giropay', 'dotpay', 'paypal')
    left_out:
      .*_(pc|sc|fc) payment_currency modification_.*: known only after the payment

  adyen_received:
    signature: psp_reference merchant_account creation_date currency amount
    sources:
      own: >-
        https://docs.adyen.com/reporting/received-payment-details-report, for the first columns.
      third party: The other columns. The values of Acquirer Response were not found.
    roles: {id: Psp Reference, time: Creation Date, amount: Amount, currency: Currency}
    where: *adyen_cards
    left_out:
      (raw_)?acquirer_(response|reference): known only after the payment
      (billing|delivery)_(?!country).*: personal details

  braintree:
    signature: transaction_id transaction_type transaction_status created_datetime
    sources:
      own: The types, statuses and instruments of the SDK braintree 4.48.0.
      third party: The columns of the transaction search's export, and its order of day and month.
    roles:
      id: Transaction ID
      time: Created Datetime
      amount: [amount_asked, Amount Authorized, Amount Submitted For Settlement]
      status: attempt_status
    time_format: month_first
    expressions:
      amount_asked: coalesce("Amount Authorized", "Amount Submitted For Settlement")
      attempt_status: >-
        case when lower("Transaction Type") = 'credit' then 'refund'
        else replace("Transaction Status", ' ', '_') end
    status_values:
      approved: [authorized, submitted_for_settlement, settling, settlement_pending,
        settlement_confirmed, settled, voided, authorization_expired, settlement_declined,
        settlement_failed]
      declined: [processor_declined, gateway_rejected, failed]
      ignore: [authorizing]
    where:
      - >-
        not regexp_matches(coalesce("Payment Instrument Type", ''),
        'paypal|venmo|bank.account|sepa|local.payment', 'i')
    left_out:
      amount_authorized transaction_type: read through an expression
      disputed_date fraud_detected: leaks the label
      pay_?pal_.* (billing|shipping)_(?!country).* customer_(?!id).* user: personal details

  paypal:
    signature: date time time_zone type status currency gross transaction_id
    sources:
      own: >-
        https://docs.paypal.ai/grow/reports-analytics/report-fields-formats and
        https://developer.paypal.com/docs/reports/reference/tcodes/
      third party: How the activity download spells each Type, in English.
    roles: {id: Transaction ID, amount: Gross, currency: Currency, status: attempt_status}
    entities:
      customer: [payer]
    expressions:
      payer: md5(lower("From Email Address"))
      # A Type that is none of these stays as it is, so that it waits for a meaning.
      attempt_status: >-
        case when "Type" ilike '%refund' then 'refund'
        when regexp_matches("Type", 'mass payment|fee|conversion|deposit|withdrawal|authorization|hold|reserve|release|chargeback|reversal|dispute|cart item|(invoice|request) (received|sent)', 'i') then 'ignore'
        when regexp_matches("Type", 'payment( received)?$', 'i') then "Status" else "Type" end
    status_values:
      approved: [completed, reversed, pending, processing, refunded, partially refunded]
      declined: [denied]
      ignore: [ignore, active, expired, removed, unverified, voided, created, canceled]
    where:
      # The account's own purchases have the same Types, with money going out.
      - >-
        cast("Gross" as varchar) not like '-%' or "Type" ilike '%refund'
      - >-
        "Payment Source" is null
        or regexp_matches("Payment Source", 'card|virtual terminal|apple pay|google pay|token', 'i')
    left_out:
      ? >-
        balance_impact reference_txn_id authorization_review_status protection_eligibility
        risk_filter receipt_id
      : known only after the payment
      note subject comment_\d tax_id(_type)? loyalty_card_number: personal details

  square:
    signature: date time time_zone gross_sales total_collected card transaction_id
    sources:
      third party: The transactions export, from published samples. None of them shows a decline.
    # Card is the amount that was paid by card.
    roles: {id: Transaction ID, amount: Card, status: Event Type}
    entities:
      card: [PAN Suffix, Card Brand]
      merchant: [Location]
      terminal: [Device Name]
    categorical: card_brand
    status_values:
      approved: [payment]
      refund: [refund]
    where: ["regexp_matches(cast(\"Card\" as varchar), '[1-9]')"]
    left_out:
      .*note description details staff_id: personal details

  shopify_orders:
    signature: name financial_status total created_at lineitem_(quantity|name|price)
    sources:
      third party: >-
        The orders export, from published samples, and the statuses, from code that was generated
        from Shopify's GraphQL schema.
    # An order's further items repeat its Name, and have no Total.
    roles: {id: Name, time: Created at, amount: Total, currency: Currency, status: Financial Status}
    entities:
      customer: [buyer]
    expressions:
      buyer: md5(lower("Email"))
    status_values:
      approved: [paid, authorized, partially_paid, partially_refunded, refunded, pending, voided,
        expired]
    left_out:
      ? >-
        outstanding_balance risk_level tags paid_at canceled_at next_payment_due_at id
        payment_(id|references?) receipt_number
      : known only after the payment
      lineitem_.* vendor: belongs to one item of the order
      (billing|shipping)_(?!country|method).* notes note_attributes employee: personal details

  shopify_transactions:
    signature: order name kind gateway created_at status amount currency
    sources:
      third party: >-
        The transactions export, from published test data, and the kinds and statuses, from code
        that was generated from Shopify's GraphQL schema.
    # Order and Name repeat for each retry, so each row's id is derived.
    roles: {id: none, time: Created At, amount: Amount, currency: Currency, status: attempt_status}
    expressions:
      attempt_status: >-
        case when lower("Kind") in ('sale', 'authorization', 'emv_authorization') then "Status"
        when lower("Kind") = 'refund' and lower("Status") <> 'success' then 'void' else "Kind" end
    status_values:
      approved: [success]
      declined: [failure, error]
      ignore: [pending, awaiting_response, unknown, capture, void, change, suggested_refund]
    where: ['"Card Type" is not null']
    left_out:
      order: hardly ever repeats

feeds:
  adyen_disputes:
    signature: psp_reference record_date record_type cb_reason_code no_?f_reason_code
    sources:
      own: https://docs.adyen.com/reporting/disputed-transactions
    kind: chargebacks
    key: Psp Reference
    # Dispute Date stays that of the dispute's first entry.
    reported_at: Record Date
    label: reason
    scheme: reason_scheme
    expressions:
      reason: >-
        case when "Record Type" in ('ChargebackReversed', 'PreArbitrationWon') then 'reversed'
        else coalesce("CB Reason Code", "NoF Reason Code", "Dispute Reason") end
      reason_scheme: coalesce("CB Scheme Code", "NoF Scheme Code")
    # A second chargeback, or a lost pre-arbitration, brings the reason code back.
    values: {reversed: genuine}
    where: >-
      "Record Type" not in
      ('RequestForInformation', 'InformationSupplied', 'AcquirerPreArbitrationUploaded')

  stripe_disputes:
    signature: id charge_id created reason status
    sources:
      own: >-
        stripe-python 17.2.0 (_dispute.py), and get_dispute_columns.sql in
        https://github.com/fivetran/dbt_stripe
    kind: chargebacks
    key: charge_id
    reported_at: created
    label: reason

  stripe_early_fraud_warnings:
    signature: id charge_id created fraud_type
    sources:
      own: stripe-python (radar/_early_fraud_warning.py), for the object. The table was not seen.
    kind: fraud_reports
    key: charge_id
    reported_at: created
    label: fraud_type
