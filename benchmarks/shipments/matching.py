"""Matching in a large market, against refitting scikit-learn's TF-IDF and taking the full cosine matrix."""

from collections.abc import Iterator

from benchmarks.harness import installation

LOADS, OPEN, CARRIERS = 500_000, 50_000, 1000
HISTORIES = (1000, 5000, 10_000)


def run(database: str) -> Iterator[str]:
    with installation(database) as site:
        site.measure("benchmarks.shipments.freight.prepare", LOADS, OPEN, CARRIERS, HISTORIES)
        trained = site.measure("benchmarks.shipments.matchers.train")
        yield f"{OPEN:,} open loads among {LOADS:,}: training {trained.seconds:.0f} s, {trained.megabytes:.0f} MB"
        for past, (ours, peer) in site.measure("benchmarks.shipments.matchers.score", HISTORIES).result.items():
            yield f"{past:,} past loads: scoring {1000 * ours:.1f} ms; scikit-learn {peer:.1f} s ({peer / ours:.0f}×)"
        first, pages = site.measure("benchmarks.shipments.matchers.pages", HISTORIES).result
        yield f"a process's first page, which builds its index: {first:.1f} s"
        for past, times in pages.items():
            yield f"{past:,} past loads: page " + ", ".join(
                f"{case} {1000 * own:.0f} ms" for case, own in times.items()
            )
        refreshed = site.measure("benchmarks.shipments.matchers.refresh")
        yield (
            f"{refreshed.result:,} carriers refreshed by a fresh process, index included: "
            f"{refreshed.seconds:.1f} s, {refreshed.megabytes:.0f} MB"
        )
