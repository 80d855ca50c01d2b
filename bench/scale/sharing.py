"""How workers share the scans."""

import statistics

from bench.scale.estate import address
from bench.scale.site import Site, seconds_between
from bench.scale.tables import ratio

_SOURCES, _READING_SECONDS = 8, 5


def measure(site: Site, domains: int) -> None:
    one = _slow_sources(site, "one")
    with site.second_worker():
        # The new worker has yet to load its connectors.
        for each in [site.submit(address(f"load{n}.example", 0, wait=3)) for n in range(2)]:
            site.wait(each)
        two = _slow_sources(site, "two")
        ratio(f"{_SOURCES} slow sources on one worker, to two workers", one, two, "≥ 1.7")
        alone = _small_scan(site, "alone")
        with site.writing("huge.example", domains):
            beside = _small_scan(site, "beside")
        ratio("A small scan beside the large one, to one alone", beside, alone, "not held up")


def _slow_sources(site: Site, name: str) -> float:
    targets = (address(f"{name}{n}.example", 0, wait=_READING_SECONDS) for n in range(_SOURCES))
    jobs = [site.wait(each) for each in list(map(site.submit, targets))]
    return seconds_between(jobs[0]["createdAt"], max(job["finishedAt"] for job in jobs))


def _small_scan(site: Site, name: str) -> float:
    jobs = (site.wait(site.submit(address(f"{name}{n}.example", 0))) for n in range(5))
    return statistics.median(seconds_between(job["createdAt"], job["finishedAt"]) for job in jobs)
