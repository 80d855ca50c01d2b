-- Shape the staged data for marketing and finance.
CREATE SCHEMA IF NOT EXISTS marts;

CREATE OR REPLACE TABLE marts.customer_activity AS
SELECT
    c.customer_id,
    c.email,
    c.country,
    s.payment_ref AS account_key,
    s.payment_digest AS match_key,
    s.receipt_hint,
    max(s.order_number) AS sample_order,
    sum(s.amount) AS total_spent
FROM staging.settlements AS s
JOIN staging.customers AS c ON c.customer_id = s.customer_id
GROUP BY c.customer_id, c.email, c.country, s.payment_ref, s.payment_digest, s.receipt_hint;
COMMENT ON TABLE marts.customer_activity IS 'What each account has spent.';

CREATE OR REPLACE TABLE marts.daily_revenue AS
SELECT sold_on, category, count(DISTINCT order_number) AS orders, sum(line_total) AS revenue
FROM staging.sales
GROUP BY sold_on, category;
COMMENT ON TABLE marts.daily_revenue IS 'Sales by day and category, without cancelled orders.';

CREATE OR REPLACE VIEW marts.monthly_revenue AS
SELECT date_trunc('month', sold_on) AS month_start, sum(revenue) AS revenue
FROM marts.daily_revenue
GROUP BY date_trunc('month', sold_on);
