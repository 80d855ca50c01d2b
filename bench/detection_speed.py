"""Throughput of `headwater detect` beside Presidio's: python -m bench.detection_speed FOLDER

Presidio is no dependency. Install `presidio-analyzer` in an environment of its own, and name that
environment's Python with --presidio.
"""

import argparse
import gzip
import json
import resource
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from bench.machine import describe_machine

MB = 10**6
CARD = "4539148803436467"
SMALL_FILES = 20_000
EXCEL_ROWS = 100_000

_FIRST = ("Ana", "Bram", "Chidi", "Dara", "Emil", "Goran", "Hana", "Jun", "Lena", "Omar")
_LAST = ("Adeyemi", "Brandt", "Kowal", "Lindqvist", "Marsh", "Novak", "Reyes", "Silva", "Tanaka")
_NOTES = ("", "", "leave at the door", "gift wrap please", "second attempt", "asked for a receipt")
#: Its four pattern recognisers, on 2 MB. It is given pieces of the size at which it is fastest.
_PRESIDIO = """
import sys, time
from presidio_analyzer import predefined_recognizers as r
finders = [r.CreditCardRecognizer(), r.IbanRecognizer(), r.UsSsnRecognizer(), r.IpRecognizer()]
lines = open(sys.argv[1]).readlines(2_000_000)
speeds = []
for size in (1, 10, 100):
    start = time.process_time()
    for at in range(0, len(lines), size):
        for finder in finders:
            finder.analyze("".join(lines[at : at + size]), finder.supported_entities)
    speeds.append(sum(map(len, lines)) / 1e6 / (time.process_time() - start))
print(max(speeds))
"""


def log_lines(chance: Random) -> Iterator[str]:
    """Each has a time, an id and an IP address. A third have an order number, a tenth an email."""
    for line in range(10**9):
        ip = ".".join(str(chance.randrange(1, 224)) for _ in range(4))
        clock = f"{line // 3600 % 24:02}:{line // 60 % 60:02}:{line % 60:02}"
        time = f"2026-12-01T{clock}.{line % 997:03}Z"
        if line % 3 == 0:
            event = f"checkout done order=4{chance.randrange(10**15):015} amount={line % 9000}.50"
        elif line % 10 == 1:
            event = f"signed in user={_email(chance)} ts={1_796_000_000_000 + line * 37}"
        else:
            event = f"GET /api/items/{chance.randrange(10**6)} status=200 took={line % 300}ms"
        event = f"retrying with {CARD}" if line == 30_000 else event
        yield f"{time} INFO [web-{line % 8}] req={chance.getrandbits(64):016x} from {ip} {event}\n"


def export_lines(chance: Random) -> Iterator[str]:
    yield "id,created_at,first_name,last_name,email,order_no,amount,status,note\n"
    for row in range(10**9):
        note = f"she gave {CARD}" if row == 30_000 else chance.choice(_NOTES)
        yield (
            f"{row},2026-{row % 12 + 1:02}-{row % 28 + 1:02} {row % 24:02}:{row % 60:02}:07,"
            f"{chance.choice(_FIRST)},{chance.choice(_LAST)},{_email(chance)},"
            f"4{chance.randrange(10**15):015},{chance.randrange(10**5) / 100:.2f},"
            f"{chance.choice(('paid', 'open', 'refunded'))},{note}\n"
        )


def _email(chance: Random) -> str:
    user = f"{chance.choice(_FIRST)}.{chance.choice(_LAST)}{chance.randrange(10**5)}"
    return f"{user.lower()}@mail{chance.randrange(50)}.example.org"


def write_lines(path: Path, lines: Iterator[str], size: int) -> None:
    with path.open("w") as file:
        while size > 0:
            size -= file.write(next(lines))


def write_gzip(path: Path) -> None:
    with path.with_suffix("").open("rb") as plain, gzip.open(path, "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)


def write_parquet(path: Path) -> None:
    from pyarrow import csv, parquet

    parquet.write_table(csv.read_csv(path.with_suffix(".csv")), path)


def write_excel(path: Path) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet, lines = book.create_sheet(), export_lines(Random(0))
    for _ in range(EXCEL_ROWS):
        sheet.append(next(lines).rstrip().split(","))
    book.save(path)


def write_small_files(folder: Path) -> None:
    folder.mkdir()
    for number in range(SMALL_FILES):
        lines, ending = (export_lines, "csv") if number % 2 else (log_lines, "log")
        write_lines(folder / f"file-{number}.{ending}", lines(Random(number)), 1000)


def detect(path: Path) -> tuple[float, list[str]]:
    """Return the CPU time of the command with all its processes, and the labels that it found."""
    command = [str(Path(sys.executable).with_name("headwater")), "detect", "--json", str(path)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    labels: set[str | None] = set()
    json.loads(output, object_hook=lambda each: labels.add(each.get("label")))
    return seconds, sorted(filter(None, labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the inputs are made, or already are")
    parser.add_argument("--presidio", type=Path, help="a Python that has presidio-analyzer")
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--only", nargs="+", help="the names of the inputs to time")
    arguments = parser.parse_args()
    size = arguments.megabytes * MB
    inputs: dict[str, Callable[[Path], None]] = {
        "app.log": lambda path: write_lines(path, log_lines(Random(0)), size),
        "export.csv": lambda path: write_lines(path, export_lines(Random(0)), size),
        "export.csv.gz": write_gzip,
        "export.parquet": write_parquet,
        "export.xlsx": write_excel,
        "small-files": write_small_files,
    }
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("| Input | MB | CPU s | MB/s | Presidio's MB/s | Times as fast | Labels |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for name in arguments.only or inputs:
        path = arguments.folder / name
        if not path.exists():
            inputs[name](path)
        files = path.iterdir() if path.is_dir() else [path]
        megabytes = sum(file.stat().st_size for file in files) / MB
        seconds, labels = detect(path)
        speed, compared = megabytes / seconds, " | "
        if arguments.presidio and path.suffix in (".log", ".csv"):
            theirs = float(subprocess.check_output([arguments.presidio, "-c", _PRESIDIO, path]))
            compared = f"{theirs:.2f} | {speed / theirs:.0f}"
        figures = f"{megabytes:.0f} | {seconds:.1f} | {speed:.1f} | {compared}"
        print(f"| {name} | {figures} | {', '.join(labels)} |", flush=True)
    print(describe_machine())


if __name__ == "__main__":
    main()
