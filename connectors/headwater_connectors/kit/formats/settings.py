"""Limits on reading one file, read by the worker that runs the scan."""

from pydantic import PositiveInt

from headwater_graph.common.settings import EnvironmentSettings

#: As many as a spreadsheet can have.
MOST_COLUMNS = 16_384


class FileLimits(EnvironmentSettings):
    max_row_characters: PositiveInt = 10_000_000
    #: How many times its own size a compressed file, an archive or a document may unpack to.
    max_compression_ratio: PositiveInt = 200
    #: How many archives, compressed files and messages may lie inside each other.
    max_archive_depth: PositiveInt = 10
    #: How many files one file may hold, with those in the archives inside it.
    max_archive_members: PositiveInt = 100_000
    #: What one file may unpack to in all, with everything inside it.
    max_unpacked_bytes: PositiveInt = 100_000_000_000
    #: What a format makes us hold at once: a workbook's strings, an .xls file, a Parquet chunk.
    max_file_memory_bytes: PositiveInt = 1_000_000_000
    #: The processor time that one page of a PDF, or one old Office file, may take.
    max_page_seconds: PositiveInt = 30
