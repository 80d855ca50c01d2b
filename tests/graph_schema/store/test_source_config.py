"""A source's configuration as it is stored."""

from headwater_graph.store.sources.sources import SourceConfig

FORMAT_3 = (
    '{"address": "/srv/shop.db", "sealed_credentials": null, "connector": null, "dialect": null,'
    ' "runs_in": null, "sample": null, "billed": null}'
)


def test_a_configuration_of_format_3_is_written_as_it_was_read():
    """A scan settles a declared configuration by comparing its text."""
    assert SourceConfig.decode(FORMAT_3).encode() == FORMAT_3
    full = SourceConfig("/srv/shop.db", full=True)
    assert SourceConfig.decode(full.encode()) == full
