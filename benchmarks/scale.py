"""Many dialogues at once, many episodes, and the report on them."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from benchmarks.harness import TEAMGAP, measured, server, target


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with server(delay=1) as url:
            flags = ("-c", "team", "-n", 1000, "--judge", "reader", "--concurrency", 1000, "--out", folder / "wide")
            usage = measured(TEAMGAP, "run", "maze", "-m", f"server:stand-in,url={url}/v1", *flags)
            tally = json.load(urlopen(f"{url}/tally"))
            assert tally["calls"] == 1000 * 50
        print(f"1,000 dialogues of 50 one-second calls at once: {usage.wall:.1f} s, {usage.megabytes:.0f} MB")
        target("first request to last reply / ideal", tally["seconds"] / 50, at_most=1.15)
        target("the whole command / ideal", usage.wall / 50, at_most=1.15)

        small, large = (
            measured(
                TEAMGAP, "run", "maze", "-m", "ref:secretive", "-n", episodes // 4, "--out", folder / str(episodes)
            )
            for episodes in (1000, 10_000)
        )
        for episodes, usage in ((1000, small), (10_000, large)):
            print(f"{episodes:,} scripted episodes: {usage.wall:.1f} s, {usage.megabytes:.0f} MB")
        target("time for 10 times the episodes", large.wall / small.wall, at_most=11)
        target("memory for 10 times the episodes", large.megabytes / small.megabytes, at_most=1.5)
        target("memory, MB", large.megabytes, at_most=500)
        target("report on 10,000 episodes, s", measured(TEAMGAP, "report", folder / "10000").wall, at_most=30)
        target("its size, MB", (folder / "10000" / "report.html").stat().st_size / 1e6, at_most=10)
