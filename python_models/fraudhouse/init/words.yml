# The words that init knows, in lower case and without accents.

# Words of column names. Each English word has its abbreviations and translations.
names:
  transaction: trans txn trx trxn tx tran trn transac transaccion transacao transazione transaktion
    transactie transakcji operacion operacao operazione operation islem 交易 取引 거래 операции транзакции
  payment: pmt pymt zahlung pago pagamento paiement betaling platnosci 支付 決済 платежа
  order: bestellung bestell pedido commande ordine 订单 注文
  booking: buchung
  booking_date: buchungstag
  purchase: compra achat acquisto kauf venda venta 利用
  id: identifiant identificador kennung
  number: no num nbr nr nro numero nummer numer 号 编号 番号 번호 номер
  reference: ref referencia referenz riferimento referentie
  code: cd cod codigo codice kod код
  amount: amt amnt betrag umsatz importe monto valor montant importo bedrag kwota belopp belop
    belob tutar tutari castka summa 金额 金額 금액 сумма
  debit: debits soll debito cargo cargos addebiti uscite withdrawal withdrawals
  credit: credits haben credito abono abonos accrediti entrate
  currency: curr ccy crncy wahrung waehrung moneda moeda devise divisa valuta waluta munt 币种 通貨 валюта
  date: dt datum fecha data dato tarih tarihi 日期 日 일자 дата
  time: tm zeit uhrzeit hora heure ora tijd czas godzina saat 时间 時刻 время
  datetime: dttm zeitpunkt zeitstempel horodatage 日時 일시
  card: crd karte karten tarjeta cartao carte carta kaart karta karty kart kort plastico 卡 カート 카드 карты
  merchant: merch mrch mcht mer haendler handler comercio comerciante estabelecimento commercant
    marchand esercente isyeri 商户 加盟店 가맹점
  store: filiale tienda loja magasin negozio winkel 店舗
  terminal: 终端 端末 терминал
  customer: cust kunde kunden cliente klant klient klienta musteri 客户 顧客 고객 клиента
  user: usr usuario utilisateur utente benutzer 用户
  account: acct acc konto cuenta conta compte conto rekening 账户
  device: gerat gerate geraet geraete dispositivo appareil 设备
  status: statut situacao durum 状态 상태 статус
  state: estado stato etat
  result: resultado resultat ergebnis esito risultato 结果
  response: resp rsp respuesta resposta reponse antwort
  auth: authorization authorisation autorizacion autorizacao autorisation
  type: typ tipo soort 类型
  reason: grund motivo motif causale reden
  fraud: frd fraude betrugsfall betrug frode oszustwo 欺诈 不正
  chargeback: contracargo ruckbuchung rueckbuchung
  label: etiqueta etichetta 标签
  is: es ist est 是否
  gross: bruto brutto brut lordo
  net: liquido neto netto
  balance: bal saldo solde 余额
  fee: taxa gebuhr gebuehr comision tarifa frais commissione 手续费
  name: nombre nome nom naam 姓名
  phone: telefon telefono telefone
  birth: nacimiento nascimento naissance geburt
  ip: ""
  flag: flg indicator indicador kennzeichen
  address: addr adresse direccion endereco indirizzo
# Small words that names may hold between the others.
fillers: de del da do di du la le of der des d

# A payment's status. A word that providers use in two senses, such as "refunded", is not here.
statuses:
  approved: [approve, accepted, accept, ok, complete, succeed, processed, posted, cleared, booked,
    charged, capture, settlement, aprobada, aprobado, aprovada, aprovado, autorizada, autorizado,
    pago, pagado, pagada, exitosa, exitoso, genehmigt, erfolgreich, autorisiert, bezahlt,
    abgeschlossen, accepte, acceptee, approuve, approuvee, autorise, autorisee, reussi, reussie,
    approvata, approvato, autorizzata, autorizzato, eseguito, goedgekeurd, geslaagd, betaald,
    basarili, 成功, успешно]
  declined: [decline, deny, reject, fail, failure, error, blocked, unsuccessful, not approved,
    insufficient funds, do not honor, do not honour, expired card, rechazada, rechazado, denegada,
    denegado, declinada, declinado, fallida, fallido, recusada, recusado, negada, negado, abgelehnt,
    fehlgeschlagen, refuse, refusee, echec, echoue, rifiutata, rifiutato, negata, geweigerd,
    mislukt, basarisiz, 失败, отказ]
  refund: [refund, return, credit voucher, reembolso, devolucion, estorno, erstattung,
    ruckerstattung, gutschrift, remboursement, rimborso, terugbetaling, 退款, возврат]
  # Rows that are no attempt to pay.
  ignore: [fee, fees, payout, topup, top up, adjustment, interest, reserve, gebuhr, auszahlung]
# A payment's own row may have these, or a later row may: the amount or the id tells which.
later_events:
  refund: [refunded, partially refunded, reversed, reversal]
  ignore: [chargeback, charged back, disputed, dispute]

# Yes and no, besides those that a build knows.
flags:
  "yes": [si, sim, oui, ja, tak, evet, ano, да, 是]
  "no": [nao, non, nein, nee, nej, nie, hayir, ne, нет, 否]

# Whole verdicts that can mean only one thing. Reason codes are in load/reason_codes.csv.
verdicts:
  fraud: [confirmed fraud, fraud confirmed, true positive, is fraud, fraude, betrug, frode]
  genuine: [false positive, false alarm, fraud ruled out, no fraud, not fraud, non fraud, nonfraud,
    not fraudulent, non fraudulent, confirmed genuine, confirmed legit, confirmed legitimate,
    normal, no fraude, kein betrug, legitima, legitimo]
  ignore: [unsure, unclear, inconclusive, pending, open, in review, under review, escalated,
    friendly fraud, first party fraud, suspected fraud]
