CREATE TABLE customers (
    customer_id INTEGER PRIMARY KEY,
    full_name   VARCHAR NOT NULL,
    email       VARCHAR NOT NULL,
    country     VARCHAR NOT NULL,
    joined_on   DATE NOT NULL
);
COMMENT ON TABLE customers IS 'Everyone with an account in the web shop.';

CREATE TABLE products (
    product_id INTEGER PRIMARY KEY,
    title      VARCHAR NOT NULL,
    category   VARCHAR NOT NULL,
    list_price DECIMAL(8, 2) NOT NULL
);
COMMENT ON TABLE products IS 'What the shop sells.';

CREATE TABLE orders (
    order_id     INTEGER PRIMARY KEY,
    order_number VARCHAR NOT NULL UNIQUE,
    customer_id  INTEGER NOT NULL REFERENCES customers (customer_id),
    placed_at    TIMESTAMP NOT NULL,
    status       VARCHAR NOT NULL
);
COMMENT ON TABLE orders IS 'One row for each checkout.';
COMMENT ON COLUMN orders.order_number IS 'Sixteen digits, printed on the receipt.';

CREATE TABLE order_lines (
    order_id   INTEGER NOT NULL REFERENCES orders (order_id),
    product_id INTEGER NOT NULL REFERENCES products (product_id),
    quantity   INTEGER NOT NULL,
    unit_price DECIMAL(8, 2) NOT NULL,
    PRIMARY KEY (order_id, product_id)
);

CREATE TABLE payments (
    payment_id  INTEGER PRIMARY KEY,
    order_id    INTEGER NOT NULL REFERENCES orders (order_id),
    card_number VARCHAR NOT NULL,
    amount      DECIMAL(10, 2) NOT NULL,
    state       VARCHAR NOT NULL,
    paid_at     TIMESTAMP NOT NULL
);
COMMENT ON TABLE payments IS 'Card payments, as the checkout took them.';
COMMENT ON COLUMN payments.card_number IS 'The full card number. It must not leave the shop.';

CREATE VIEW settlement_feed AS
SELECT
    p.payment_id,
    o.order_number,
    o.customer_id,
    p.card_number AS instrument,
    p.amount,
    p.paid_at
FROM payments AS p
JOIN orders AS o ON o.order_id = p.order_id
WHERE p.state = 'captured';
COMMENT ON VIEW settlement_feed IS 'Captured payments, for the nightly load.';
