openapi: "3.1.0"
info:
  title: Stripe
  version: "2026-12-16.endive"
  description: Look up customers and payments, bill with invoices and subscriptions, and make refunds.
  x-publisher: Connectory
  x-brand-color: "#635bff"
  x-category: Payments and agreements
servers: [{url: https://api.stripe.com/v1}]
security: [{token: []}]
x-probe: ListCustomers
x-headers: {Stripe-Version: "2026-12-16.endive"}

paths:
  /customers:
    get:
      operationId: ListCustomers
      summary: List customers, newest first
      tags: [customers]
      parameters:
        - {name: email, in: query, description: "Exactly this address, in the same case.", schema: {type: string}}
        - &limit {name: limit, in: query, description: Results per page; 10 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &starting-after {name: starting_after, in: query, description: "The last id of the previous page, if it `has_more`.", schema: {type: string}}
      x-reply: &customers-reply has_more, next_page, data(id, name, email, phone, description, created, currency, balance, delinquent, metadata, deleted)
    post:
      operationId: CreateCustomer
      summary: Create a customer
      tags: [customers]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              additionalProperties: false
              properties: &customer-fields
                name: {type: string}
                email: {type: string}
                phone: {type: string}
                description: {type: string}
                metadata: {type: object, additionalProperties: {type: string}}
      x-reply: &customer-reply id, name, email, phone, description, created, currency, balance, delinquent, metadata, deleted

  /customers/search:
    get:
      operationId: SearchCustomers
      summary: Search customers
      description: A change takes about a minute to be found.
      tags: [customers]
      parameters:
        - {name: query, in: query, required: true, description: "Such as `name~'acme'` or `metadata['plan']:'pro'`.", schema: {type: string}}
        - *limit
        - &page {name: page, in: query, description: The previous page's `next_page`., schema: {type: string}}
      x-reply: *customers-reply

  /customers/{customer}:
    get:
      operationId: GetCustomer
      summary: Get a customer
      tags: [customers]
      parameters:
        - &customer {name: customer, in: path, required: true, description: Starts with cus_., schema: {type: string}}
      x-reply: id, name, email, phone, description, created, currency, balance, delinquent, metadata, deleted, address
    post:
      operationId: UpdateCustomer
      summary: Change a customer
      tags: [customers]
      parameters: [*customer]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              additionalProperties: false
              properties: *customer-fields
      x-reply: *customer-reply

  /payment_intents:
    get:
      operationId: ListPayments
      summary: List payments, newest first
      description: Amounts are in the currency's smallest unit.
      tags: [payments]
      parameters:
        - &payments-customer {name: customer, in: query, schema: {type: string}}
        - &created-after {name: "created[gte]", x-name: created_after, in: query, description: Unix time in seconds., schema: {type: integer}}
        - &created-before {name: "created[lt]", x-name: created_before, in: query, description: Unix time in seconds., schema: {type: integer}}
        - *limit
        - *starting-after
      x-reply: &payments-reply >-
        has_more, next_page, data(id, amount, amount_received, currency, status, customer, description, created,
        latest_charge, last_payment_error(code, decline_code, message), metadata)

  /payment_intents/search:
    get:
      operationId: SearchPayments
      summary: Search payments
      tags: [payments]
      parameters:
        - {name: query, in: query, required: true, description: Such as `status:'succeeded' AND amount>5000`., schema: {type: string}}
        - *limit
        - *page
      x-reply: *payments-reply

  /payment_intents/{payment_intent}:
    get:
      operationId: GetPayment
      summary: Get a payment, with its receipt and how much was refunded
      tags: [payments]
      parameters:
        - {name: payment_intent, in: path, required: true, description: Starts with pi_., schema: {type: string}}
      x-query: {"expand[0]": latest_charge}
      x-reply: >-
        id, amount, amount_received, currency, status, customer, description, created, latest_charge(id,
        amount_refunded, disputed, receipt_url, outcome.seller_message, payment_method_details(type, card(brand,
        last4))), last_payment_error(code, decline_code, message), metadata

  /refunds:
    get:
      operationId: ListRefunds
      summary: List refunds
      tags: [payments]
      parameters:
        - &payment-intent {name: payment_intent, in: query, schema: {type: string}}
        - *limit
        - *starting-after
      x-reply: has_more, next_page, data(id, amount, currency, status, reason, failure_reason, payment_intent, created)
    post:
      operationId: CreateRefund
      summary: Refund a payment
      description: It cannot be undone.
      tags: [payments]
      x-effect: destructive
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [payment_intent]
              additionalProperties: false
              properties:
                payment_intent: {type: string}
                amount: {type: integer, minimum: 1, description: "In the currency's smallest unit: 1050 is 10.50 USD. All that remains unless given."}
                reason: {type: string, enum: [duplicate, fraudulent, requested_by_customer]}
      x-reply: id, amount, currency, status, reason, failure_reason, payment_intent, created

  /disputes:
    get:
      operationId: ListDisputes
      summary: List disputes
      tags: [payments]
      parameters: [*payment-intent, *limit, *starting-after]
      x-reply: has_more, next_page, data(id, amount, currency, status, reason, payment_intent, created, evidence_details.due_by)

  /balance:
    get:
      operationId: GetBalance
      summary: Get the account's balance
      tags: [payments]
      x-reply: livemode, available(amount, currency), pending(amount, currency)

  /invoices:
    get:
      operationId: ListInvoices
      summary: List invoices, newest first
      tags: [invoices]
      parameters:
        - *payments-customer
        - {name: subscription, in: query, schema: {type: string}}
        - {name: status, in: query, schema: {type: string, enum: [draft, open, paid, uncollectible, void]}}
        - *created-after
        - *created-before
        - *limit
        - *starting-after
      x-reply: >-
        has_more, next_page, data(id, number, status, customer, customer_email, currency, total, amount_due,
        amount_paid, created, due_date, hosted_invoice_url)
    post:
      operationId: CreateInvoice
      summary: Create a draft invoice
      description: Add its lines with AddInvoiceItem, then finalize it.
      tags: [invoices]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [customer]
              additionalProperties: false
              properties:
                customer: {type: string}
                collection_method: &collection-method {type: string, enum: [charge_automatically, send_invoice], description: Charges the customer's saved payment method unless given.}
                days_until_due: {type: integer, minimum: 0, description: Needed with `send_invoice`.}
                currency: {type: string, description: Such as usd.}
                description: {type: string}
      x-reply: &invoice-reply >-
        id, number, status, customer, customer_email, currency, total, amount_due, amount_paid, created, due_date,
        hosted_invoice_url, description, collection_method, attempt_count, next_payment_attempt,
        parent.subscription_details.subscription, lines(has_more, data(id, description, amount, quantity))

  /invoices/{invoice}:
    get:
      operationId: GetInvoice
      summary: Get an invoice and its lines
      tags: [invoices]
      parameters:
        - &invoice {name: invoice, in: path, required: true, description: Starts with in_., schema: {type: string}}
      x-reply: *invoice-reply

  /invoiceitems:
    post:
      operationId: AddInvoiceItem
      summary: Add a line to a draft invoice
      description: Give a price, or an amount and its currency.
      tags: [invoices]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [customer, invoice]
              additionalProperties: false
              properties:
                customer: {type: string}
                invoice: {type: string}
                price: {type: string, description: From ListPrices.}
                quantity: {type: integer, minimum: 1, description: With a price.}
                amount: {type: integer, description: "In the currency's smallest unit: 1050 is 10.50 USD."}
                currency: {type: string}
                description: {type: string}
      x-send: {$merge: $rest, pricing: {price: $price}}
      x-reply: id, invoice, amount, currency, quantity, description

  /invoices/{invoice}/finalize:
    post:
      operationId: FinalizeInvoice
      summary: Finalize a draft invoice, so that it can be paid
      tags: [invoices]
      parameters: [*invoice]
      x-reply: *invoice-reply

  /invoices/{invoice}/send:
    post:
      operationId: SendInvoice
      summary: Email an invoice to its customer
      tags: [invoices]
      parameters: [*invoice]
      x-reply: &invoice-invoice-reply id, number, status, customer, customer_email, currency, total, amount_due, amount_paid, created, due_date, hosted_invoice_url

  /invoices/{invoice}/void:
    post:
      operationId: VoidInvoice
      summary: Void a finalized invoice
      description: It cannot be undone.
      tags: [invoices]
      x-effect: destructive
      parameters: [*invoice]
      x-reply: *invoice-invoice-reply

  /products:
    get:
      operationId: ListProducts
      summary: List products
      tags: [subscriptions]
      parameters:
        - &active {name: active, in: query, schema: {type: boolean}}
        - *limit
        - *starting-after
      x-reply: has_more, next_page, data(id, name, description, active, default_price)

  /prices:
    get:
      operationId: ListPrices
      summary: List prices
      tags: [subscriptions]
      parameters:
        - {name: product, in: query, schema: {type: string}}
        - *active
        - *limit
        - *starting-after
      x-reply: has_more, next_page, data(id, product, nickname, active, currency, unit_amount, recurring(interval, interval_count))

  /subscriptions:
    get:
      operationId: ListSubscriptions
      summary: List subscriptions
      tags: [subscriptions]
      parameters:
        - *payments-customer
        - {name: price, in: query, schema: {type: string}}
        - {name: status, in: query, description: All but the canceled unless given., schema: {type: string, enum: [active, trialing, past_due, unpaid, paused, canceled, all]}}
        - *limit
        - *starting-after
      x-reply: >-
        has_more, next_page, data(id, status, customer, created, cancel_at, cancel_at_period_end, trial_end,
        latest_invoice, metadata, items.data(id, quantity, current_period_end, price(id, product, nickname, active,
        currency, unit_amount, recurring(interval, interval_count))))
    post:
      operationId: CreateSubscription
      summary: Subscribe a customer
      description: The first invoice is made, and may be charged, at once.
      tags: [subscriptions]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [customer, items]
              additionalProperties: false
              properties:
                customer: {type: string}
                items:
                  type: array
                  items:
                    type: object
                    required: [price]
                    additionalProperties: false
                    properties: {price: {type: string, description: From ListPrices.}, quantity: {type: integer, minimum: 1}}
                collection_method: *collection-method
                days_until_due: {type: integer, minimum: 0, description: Needed with `send_invoice`.}
                trial_period_days: {type: integer, minimum: 1}
      x-reply: &subscription-reply >-
        id, status, customer, created, cancel_at, cancel_at_period_end, trial_end, latest_invoice, metadata,
        items.data(id, quantity, current_period_end, price(id, product, nickname, active, currency, unit_amount,
        recurring(interval, interval_count)))

  /subscriptions/{subscription}:
    get:
      operationId: GetSubscription
      summary: Get a subscription
      tags: [subscriptions]
      parameters:
        - &subscription {name: subscription, in: path, required: true, description: Starts with sub_., schema: {type: string}}
      x-reply: *subscription-reply
    post:
      operationId: UpdateSubscription
      summary: Change a subscription's plan, or end it when its period does
      tags: [subscriptions]
      parameters: [*subscription]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              additionalProperties: false
              properties:
                items:
                  type: array
                  items:
                    type: object
                    additionalProperties: false
                    properties:
                      id: {type: string, description: "An item's id, to change it. Without one, an item is added."}
                      price: {type: string}
                      quantity: {type: integer, minimum: 1}
                      deleted: {type: boolean}
                cancel_at_period_end: {type: boolean}
                proration_behavior: {type: string, enum: [create_prorations, always_invoice, none]}
                metadata: {type: object, additionalProperties: {type: string}}
      x-reply: *subscription-reply
    delete:
      operationId: CancelSubscription
      summary: Cancel a subscription at once
      tags: [subscriptions]
      parameters: [*subscription]
      x-reply: *subscription-reply

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "A restricted key (rk_), with only the permissions that the selected actions need, or a secret key (sk_)."}
