"""Pages of one and five million slices, in headless Chromium, which draws without a GPU."""
from __future__ import annotations

import gzip
import heapq
import random
import re
import subprocess
from pathlib import Path
from typing import Iterator

from tests.support.browser import Browser

from .measure import Bench, side_by_side

SLICES = 1_000_000
# All of their lanes fit on the screen together.
THREADS, DEPTH = 4, 7
SCREENS = {"1366x768": (1366, 768, 1), "1440x900, dense": (1440, 900, 2)}

# Notes when the first frame has been shown. Reading a pixel back makes the canvas finish its work,
# so that a frame's time includes it.
STOPWATCH = """
const request = requestAnimationFrame;
window.frameTimes = [];
window.nextFrame = () => new Promise((done) => request(() => setTimeout(done)));
window.requestAnimationFrame = (draw) => request(() => {
  const start = performance.now();
  draw();
  for (const canvas of document.querySelectorAll('#bars, #ink, #ruler')) {
    canvas.getContext('2d').getImageData(0, 0, 1, 1);
  }
  frameTimes.push(performance.now() - start);
});
window.shownAt = new Promise((done) => new MutationObserver((changes) => {
  if (changes.some((change) => change.removedNodes[0]?.id === 'status')) {
    nextFrame().then(() => done(performance.now()));
  }
}).observe(document, { childList: true, subtree: true }));
"""

# From the whole trace down to nanoseconds, halving the view: the median frame at each zoom.
ZOOM_IN = """(async () => {
  const ink = document.getElementById('ink');
  const { x, width } = ink.getBoundingClientRect();
  const turn = (wheel) => {
    ink.dispatchEvent(new WheelEvent('wheel', { bubbles: true, clientX: x + width / 2, ...wheel }));
    return nextFrame();
  };
  const medians = [];
  for (let zoom = 0; zoom < 28; zoom++) {
    frameTimes.length = 0;
    for (let frame = 0; frame < 9; frame++) await turn({ deltaX: frame % 2 ? 3 : -3 });
    medians.push(frameTimes.sort((a, b) => a - b)[frameTimes.length >> 1]);
    await turn({ ctrlKey: true, deltaY: -173 });
  }
  return medians;
})()"""


def thread_lines(tid: int, count: int) -> Iterator[str]:
    """A random walk in depth, with random times and names, so that nothing compresses unduly."""
    rng = random.Random(tid)
    ns, depth = 10**14, 0
    while count or depth:
        ns += int(rng.lognormvariate(9, 1.5)) + 1
        begins = count > 0 and rng.randrange(DEPTH) >= depth
        count, depth = count - begins, depth + (1 if begins else -1)
        kind = rng.randrange(500)
        marker = f"B|100|{chr(65 + kind % 26)}Widget{kind}::layoutChildren" if begins else "E|100"
        yield (f"worker-{tid} ( 100) [000] .... {ns // 10**9}.{ns % 10**9:09}: "
               f"tracing_mark_write: {marker}\n")


def generate(bench: Bench, millions: int = 1) -> Path:
    count = int(millions * SLICES * bench.scale)
    path = bench.folder / f"slices-{count}.txt.gz"
    if not path.exists():
        lines = heapq.merge(*(thread_lines(100 + n, count // THREADS) for n in range(THREADS)),
                            key=lambda line: line.partition(".... ")[2])
        unfinished = path.with_suffix(".part")
        with gzip.open(unfinished, "wt", 6) as out:
            out.write("# tracer: nop\n")
            out.writelines(lines)
        unfinished.rename(path)
    return path


def bench_view(bench: Bench) -> None:
    trace, page = generate(bench), bench.folder / "slices.html"
    ours, load = side_by_side(bench.runs, [bench.lagmap, "view", trace, "-o", page],
                              [bench.lagmap, "query", trace, "SELECT count(*) FROM slice"])
    print(f"view {trace.name}: {ours.seconds:.3f} s")
    bench.scores.add("time", ours.seconds / load.seconds, "x loading", 2)
    data = rb'<script type="text/plain" data-part="(?!why|program).*\n'
    code = len(re.sub(data, b"", page.read_bytes()))
    bench.scores.add("viewer code", code / 1000, "KB", 250)
    bench.scores.add("data", (page.stat().st_size - code) / trace.stat().st_size,
                     "x the gzipped trace", 1)

    browser = Browser()

    def opening(width: int, height: int, density: int) -> float:
        """Until the worst episode is drawn, with its answer."""
        times = []
        for run in range(bench.runs):
            # Another set-up gets another tab, which has none of the code compiled.
            browser.open(page, setup=f"{STOPWATCH}// {run} {page.stat().st_size}",
                         deviceScaleFactor=density, viewport={"width": width, "height": height})
            times.append(float(browser.call("evaluate", "shownAt")) / 1000)
        return min(times)

    for name, screen in SCREENS.items():
        print(f"the page at {name}")
        bench.scores.add("opening", opening(*screen), "s", 1)
        with_chain = browser.call("evaluate", ZOOM_IN)
        for key in ("Escape", "0"):
            browser.call("keyboard.press", key)
        bench.scores.add("redraw", max(with_chain + browser.call("evaluate", ZOOM_IN)),
                         "ms at the slowest zoom", 16)

    subprocess.run([bench.lagmap, "view", generate(bench, 5), "-o", page], check=True,
                   capture_output=True)
    print("the page of five times as many")
    bench.scores.add("opening", opening(*SCREENS["1366x768"]), "s", 4)
    browser.close()
