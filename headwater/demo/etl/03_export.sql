-- The loyalty partner collects this file every morning.
COPY (
    SELECT
        account_key AS member_ref,
        match_key,
        receipt_hint,
        sample_order,
        country,
        total_spent
    FROM marts.customer_activity
    WHERE total_spent >= 100
    ORDER BY customer_id
) TO '$estate/exports/partner_feed.csv' (HEADER);

-- And finance collects this one.
COPY (
    SELECT month_start, revenue FROM marts.monthly_revenue ORDER BY month_start
) TO '$estate/exports/revenue_report.csv' (HEADER);
