"""A label inside a document goes only where its path does."""

import json

from tests.support.api_client import short
from tests.support.values import card_numbers

EXPOSURE = """{ exposure(label: "CARD_NUMBER") {
    places { asset { qualifiedName } detection { paths } } } }"""


def test_only_the_part_of_a_document_that_holds_the_card_inherits(site, postgres_server):
    database = postgres_server.create_database()
    payloads = [json.dumps({"type": "sale", "card": {"number": n}}) for n in card_numbers(20)]
    postgres_server.execute(
        database,
        f"""CREATE TABLE events AS SELECT unnest(ARRAY{payloads})::jsonb payload, 'k'::text k;
        CREATE VIEW parts AS SELECT payload->>'type' kind, payload->'card' card, payload->>k chosen,
            payload#>>'{{card,brand}}' brand, payload['type'] subscript,
            jsonb_extract_path_text(payload, 'card', 'number') pan,
            jsonb_build_object('type', payload)->>'type' wrapped FROM events;
        CREATE VIEW further AS SELECT card->>'number' pan, card::json->>'expiry' expiry FROM parts;
        """,
    )
    site.scan(postgres_server.url(database))
    places = {short(each["asset"]): each["detection"] for each in site.query(EXPOSURE)["places"]}
    inherited = ("parts.card", "parts.chosen", "parts.pan", "parts.wrapped", "further.pan")
    assert places == {"events.payload": {"paths": ["card.number"]}, **dict.fromkeys(inherited)}
