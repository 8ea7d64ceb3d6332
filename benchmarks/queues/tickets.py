"""Training on millions of tickets in PostgreSQL, against merely reading them all into frames."""

from collections.abc import Iterator

from benchmarks.harness import POSTGRESQL, installation

TICKETS = 2_500_000


def run(database: str) -> Iterator[str]:
    for count in (TICKETS // 10, TICKETS) if database == POSTGRESQL else ():
        with installation(database) as site:
            site.measure("benchmarks.queues.help_desk.fill", count)
            ours = site.measure("benchmarks.queues.help_desk.train")
            cost = f"{ours.seconds:.0f} s and {ours.megabytes:.0f} MB"
            yield f"{count:,} tickets and {4 * count:,} events trained in {cost}; {ours.result}"
            if count < TICKETS:
                peer = site.measure("benchmarks.queues.help_desk.read_everything")
                yield (
                    f"reading those alone takes {peer.seconds:.0f} s and {peer.megabytes:.0f} MB; "
                    f"training takes {ours.seconds / peer.seconds:.1f}× the time and "
                    f"{ours.megabytes / peer.megabytes:.1f}× the memory"
                )
