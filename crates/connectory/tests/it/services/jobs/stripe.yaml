# Refund a payment, and bill the right amount.
steps:
  - {call: SearchCustomers, with: {query: "name~'acme'"}, sends: "GET /customers/search?query=name~'acme'", answer: {has_more: false, data: [{id: cus_1}]}}
  - call: ListPayments
    with: {customer: cus_1, created_after: 1}
    sends: GET /payment_intents?customer=cus_1&created[gte]=1
    answer: {object: list, has_more: false, data: [{id: pi_1, amount: 900, client_secret: pi_1_secret}]}
    gives: {has_more: false, data: [{id: pi_1, amount: 900}]}
  - {call: CreateRefund, with: {body: {payment_intent: pi_1}}, sends: POST /refunds, body: [payment_intent=pi_1], answer: {id: re_1, status: succeeded}}
  - {call: CreateInvoice, with: {body: {customer: cus_1}}, sends: POST /invoices, answer: {id: in_1, status: draft}}
  - {call: AddInvoiceItem, with: {body: {customer: cus_1, invoice: in_1, price: price_1}}, sends: POST /invoiceitems, body: ["pricing[price]=price_1"], answer: {id: ii_1}}
  - {call: FinalizeInvoice, with: {invoice: in_1}, sends: POST /invoices/in_1/finalize, answer: {id: in_1, status: open}}
