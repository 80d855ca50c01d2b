"""PostgreSQL runs routines that build views by dynamic SQL, and `pg_depend` judges our edges."""

from headwater_analysis.sql import Defaults, analyse_scripts

TABLES = """
CREATE TABLE orders (id int, card text, total int, paid bool);
CREATE TABLE refunds (id int, card text, reason text);
CREATE TABLE "Old Orders" (id int, "Card No" text, total int);
"""
ROUTINES = """
CREATE FUNCTION query_of(source text, picked text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN replace('SELECT id, <> AS value FROM ', '<>', quote_ident(picked)) || quote_ident(source);
END $$;

CREATE PROCEDURE publish(name text, source text,
  picked text DEFAULT 'card', mode text DEFAULT 'all')
LANGUAGE plpgsql AS $$
DECLARE sql text := format('CREATE VIEW %I AS ', lower(name) || '_v');
BEGIN
  sql := sql || query_of(source, picked);
  IF mode = 'paid' THEN sql := concat(sql, ' WHERE paid');
  ELSIF mode = 'large' THEN sql := sql || ' WHERE total > ' || 100;
  END IF;
  EXECUTE sql;
END $$;

CREATE PROCEDURE publish_both(source text) LANGUAGE plpgsql AS $$
BEGIN
  CALL publish(source || '_all', source);
  CALL publish(source || '_paid', source, mode => 'paid');
END $$;
"""
BUILD = """
CALL publish_both('orders');
CALL publish('OLD', 'Old Orders', 'Card No', 'large');
CALL publish(source => 'refunds', name => 'why', picked => 'reason');
DO $$ DECLARE t text; r record; BEGIN
  FOREACH t IN ARRAY ARRAY['orders', 'refunds'] LOOP
    EXECUTE format('CREATE VIEW %1$s_cards AS SELECT right(card, 4) AS tail FROM %1$I', t);
  END LOOP;
  FOR r IN SELECT * FROM (VALUES ('sums', 'total', 'orders'), ('ids', 'id', 'refunds'))
    v (name, col, tab) LOOP
    EXECUTE 'CREATE VIEW ' || r.name || ' AS SELECT max(' || r.col || ') AS top FROM ' || r.tab
      || CASE WHEN r.name = 'sums' THEN ' WHERE paid' ELSE '' END;
  END LOOP;
  EXECUTE $q$CREATE VIEW joined AS SELECT o.total FROM orders o JOIN refunds r USING (id)
    WHERE r.reason = $q$ || quote_literal('it''s late');
END $$;
"""
DEPENDENCIES = """
SELECT v.relname, t.relname, a.attname FROM pg_depend d
JOIN pg_rewrite r ON r.oid = d.objid AND d.classid = 'pg_rewrite'::regclass
JOIN pg_class v ON v.oid = r.ev_class AND v.relnamespace = 'public'::regnamespace
JOIN pg_class t ON t.oid = d.refobjid AND t.oid <> v.oid
JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = d.refobjsubid
"""


def test_the_views_that_routines_build_depend_on_the_columns_that_we_say(postgres_server):
    database = postgres_server.create_database()
    postgres_server.execute(database, TABLES + ROUTINES + BUILD)
    expected = set(postgres_server.execute(database, DEPENDENCIES))
    assert len({view for view, _, _ in expected}) == 9

    for texts in ([TABLES + ROUTINES + BUILD], [ROUTINES, TABLES, BUILD]):
        defaults = Defaults(database, ("public",))
        statements = analyse_scripts(texts, dialect="postgres", defaults=defaults)[-1].statements
        assert all(statement.complete for statement in statements)
        found = {
            (write.target.parts[-1], edge.source.relation.parts[-1], edge.source.name)
            for statement in statements
            for write in statement.writes
            for edge in (*write.direct, *write.indirect)
        }
        assert found == expected
