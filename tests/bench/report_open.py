"""Seconds that headless Chromium takes to load a report.html and paint it. Exits with 1 at 2 s or 5 MB.

For a page of 1,000,000 bars with every part at its cap:
    BARQ_LARGE_REPORT=large.html build/tests/test_scenarios "[report]" && python tests/bench/report_open.py large.html
"""

import argparse
import shutil
import statistics
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def seconds_to_open(browser: Browser, report: Path) -> float:
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.goto(report.resolve().as_uri())
    milliseconds = page.evaluate(PAINTED)
    if page.get_attribute("body", "data-drawn") != "yes":
        sys.exit(f"{report} was not drawn to its end")
    page.close()
    return milliseconds / 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("report", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        seconds = statistics.median(seconds_to_open(browser, args.report) for _ in range(args.repeats))
    megabytes = args.report.stat().st_size / 1e6
    print(f"{megabytes:.2f} MB, open in {seconds:.2f} s (median of {args.repeats})")
    return 0 if seconds < 2 and megabytes < 5 else 1


if __name__ == "__main__":
    sys.exit(main())
