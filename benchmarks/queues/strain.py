"""The slowest pages, and a web process's memory, against the released version."""

from collections.abc import Iterator

from benchmarks.harness import CHECKOUT, installation, released
from benchmarks.queues import generated

FINISHED = 20_000
MEGABYTES_ALLOWED = 1024
TIMES_FASTER = {
    ("burdened_pages", 10_000): 10,
    ("burdened_pages", 100_000): 10,
    ("large_pages", 100_000): 4,
}


def run(database: str) -> Iterator[str]:
    for (pages, still_open), target in TIMES_FASTER.items():
        results = []
        with released() as release:
            for checkout in (CHECKOUT, release):
                with installation(database, checkout) as site:
                    files = generated.files(site.folder, "orders", still_open, FINISHED)
                    site.measure("benchmarks.queues.office.prepare", "orders", files)
                    results.append(site.measure(f"benchmarks.queues.slow_pages.{pages}").result)

        (seconds, megabytes), (seconds_then, megabytes_then) = results
        for case, took in seconds.items():
            yield (
                f"{still_open:,} open orders, {case}: {1000 * took:.0f} ms against "
                f"{1000 * seconds_then[case]:.0f} ms, {seconds_then[case] / took:.1f}× faster "
                f"(target {target}×)"
            )
        if megabytes:
            yield (
                f"{still_open:,} open orders, memory after each round of past views and results: "
                f"{_listed(megabytes)} against {_listed(megabytes_then)} (target: steady, "
                f"and under {MEGABYTES_ALLOWED:,} MB)"
            )


def _listed(megabytes: list[float]) -> str:
    return ", ".join(f"{size:.0f}" for size in megabytes) + " MB"
