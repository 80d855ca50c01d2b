"""What a report says of a search for values."""

from headwater_graph.model.value_searches import Hit, Outcome, Place, ValueSearch
from headwater_graph.store.db.database import Row

#: Of each outcome. The summary counts them all.
MOST_PLACES = 200


def search_content(search: ValueSearch) -> Row:
    """List what a search found, then what it did not read, then what it read."""
    places = [_hit(hit) for certain in (True, False) for hit in search.hits(certain=certain)]
    for outcome in (Outcome.NOT_SEARCHED, Outcome.LEFT_OUT, Outcome.SEARCHED):
        state, listed = outcome.lower().replace("_", " "), search.places(outcome)[:MOST_PLACES]
        places += [_place(place) | {"state": state} for place in listed]
        if more := search.count(outcome) - len(listed):
            places.append({"state": state, "name": f"and {more:,} more", "detail": ""})
    values = (f"#{each.position} {each.label or 'other'} {each.masked}" for each in search.values)
    return {
        "author": search.author,
        "createdAt": search.created_at.isoformat(timespec="seconds"),
        "lookedFor": ", ".join(values),
        "summary": search.summary,
        "places": places,
    }


def _hit(hit: Hit) -> Row:
    values = ", ".join(f"#{position}" for position in hit.positions)
    detail = f"Values: {values}. Rows: {hit.rows:,}. First at: {', '.join(hit.places)}."
    return {"state": "found" if hit.certain else "possible", "name": hit.urn, "detail": detail}


def _place(place: Place) -> Row:
    read = "" if place.rows is None else f"Rows read: {place.rows:,}."
    return {"name": place.urn or f"the source {place.source}", "detail": place.reason or read}
