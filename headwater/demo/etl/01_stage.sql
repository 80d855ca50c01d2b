-- Copy the night's data out of the shop.
ATTACH '$estate/shop.duckdb' AS shop (READ_ONLY);

CREATE SCHEMA IF NOT EXISTS staging;

CREATE OR REPLACE TABLE staging.settlements AS
SELECT
    payment_id,
    order_number,
    customer_id,
    instrument AS payment_ref,
    sha256(instrument) AS payment_digest,
    right(instrument, 4) AS receipt_hint,
    amount,
    paid_at
FROM shop.main.settlement_feed;

CREATE OR REPLACE TABLE staging.customers AS
SELECT customer_id, lower(email) AS email, country, joined_on
FROM shop.main.customers;

CREATE OR REPLACE TABLE staging.sales AS
SELECT
    o.order_number,
    CAST(o.placed_at AS DATE) AS sold_on,
    p.category,
    l.quantity * l.unit_price AS line_total
FROM shop.main.order_lines AS l
JOIN shop.main.orders AS o ON o.order_id = l.order_id
JOIN shop.main.products AS p ON p.product_id = l.product_id
WHERE o.status <> 'cancelled';

DETACH shop;
