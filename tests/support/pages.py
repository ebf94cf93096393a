"""A test case that opens lagmap's pages, and sees only what a reader would."""
import json
import re
from decimal import Decimal
from pathlib import Path
from urllib.parse import unquote_plus

from support.browser import CHROMIUM, NEEDS, Browser
from support.case import Case, require

UNITS = {"s": 10**9, "ms": 10**6, "µs": 10**3, "ns": 1}
STATE_LANE, LANE, PADDING = 14, 17, 2
WHOLE = f"#view=0,{10**15}"  # the whole trace, and no chain

# Timers fire in order, so this outlasts the page's own however busy the machine is.
SETTLE = """new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(
    () => setTimeout(done, %d))))"""

# Records the texts of the last frame.
SPY = """const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
  fillText(text, ...rest) { this.canvas.texts.push(text); fillText.call(this, text, ...rest); },
  clearRect(...box) { if (!box[1]) this.canvas.texts = []; clearRect.apply(this, box); },
});"""


def nanoseconds(text):
    number, unit = text.split(" ")
    return int(Decimal(number) * UNITS[unit])


class PageCase(Case):
    """Any console message, exception, request or dialog fails the test."""
    program = CHROMIUM

    @classmethod
    def setUpClass(cls):
        require(*NEEDS, cls.program)
        cls.browser = Browser(cls.program)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.take_faults(), [])

    def view(self, trace, *flags, fragment="", **options):
        """`trace` is a file's Path, or content for write()."""
        self.trace = trace if isinstance(trace, Path) else self.folder / self.write("trace", trace)
        self.lagmap("view", self.trace, "-o", "page.html", *flags)
        self.open("page.html", fragment, **options)

    def open(self, page, fragment="", **options):
        self.browser.open(self.folder / page, fragment, SPY, **options)

    def sql(self, query):
        return self.rows(self.trace, query)

    def each(self, selector, expression):
        """The value of an expression of `e`, for each element that matches."""
        return self.browser.call("evaluate", f"[...document.querySelectorAll("
                                             f"{json.dumps(selector)})].map((e) => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def settle(self, ms=0):
        self.browser.call("evaluate", SETTLE % ms)

    def click(self, selector):
        self.browser.call("click", selector)

    def press(self, *keys):
        for key in keys:
            self.browser.call("keyboard.press", key)

    def go(self, fragment):
        self.browser.call("evaluate", f"""new Promise((done) => {{
            history.replaceState(null, '', '#');
            addEventListener('hashchange', () => done(), {{ once: true }});
            location.hash = {json.dumps(fragment)};
        }})""")

    def fragment(self):
        self.settle(160)
        parts = re.findall(r"(\w+)=([^&]*)", self.browser.call("url").partition("#")[2])
        return {key: list(map(int, text.split(","))) if re.fullmatch(r"[-\d,]+", text)
                else unquote_plus(text) for key, text in parts}

    def back(self):
        self.browser.call("evaluate", """new Promise((done) => {
            addEventListener('popstate', () => done(), { once: true });
            history.back();
        })""")

    def answer(self):
        """The lines of the causes, as `lagmap why` prints them but for its spacing."""
        lines = self.each("#details-title, .cause, .causes > p", """e.matches('.cause')
            ? [[...e.children].slice(1, 4), ...[...e.children].slice(4).map((line) => [line])]
                .map((parts) => parts.map((part) => part.textContent).join(' '))
            : [e.textContent]""")
        return [" ".join(line.split()) for some in lines for line in some]

    def assert_answers_as(self, *flags):
        """The heading and every cause are those that the command prints."""
        printed = self.lagmap("why", self.trace, "--top", "1", *flags).stdout.strip().split("\n\n")
        heading, causes = printed[printed[0].startswith("No launch"):][:2]
        lines = [" ".join(line.split()) for line in [heading.split("\n")[0], *causes.split("\n")]]
        usual = next((at for at, line in enumerate(lines) if line.startswith("usually ")), None)
        if usual:
            lines[usual:] = ["U" + "; ".join(lines[usual:])[1:]]
        self.assertGreater(len(lines), 1)
        self.assertEqual(self.answer()[:len(lines)], lines)

    def facts(self):
        return dict(zip(self.texts("#details dt"), self.texts("#details dd")))

    def selected(self):
        return self.browser.call("textContent", "#details-title")

    def labels(self):
        self.settle()
        return self.texts(".label .name")

    def drawn(self):
        """The texts on the rows."""
        self.settle()
        return self.each("#ink", "e.texts")[0]

    def box(self, selector):
        self.settle()
        return self.each(selector, "e.getBoundingClientRect().toJSON()")[0]

    def x_of(self, *times):
        """Of times in ns from the trace's start."""
        start, end = self.fragment()["view"]
        ink = self.box("#ink")
        return [ink["x"] + ink["width"] * (time - start) / (end - start) for time in times]

    def y_of(self, label, offset=8):
        return self.box(f".label[title^={json.dumps(label)}]")["y"] + offset

    def click_at(self, time, label, offset=8):
        self.browser.call("mouse.click", *self.x_of(time), self.y_of(label, offset))

    def drag(self, start, end):
        self.browser.call("mouse.move", *start)
        self.browser.call("mouse.down")
        self.browser.call("mouse.move", *end, {"steps": 2})
        self.browser.call("mouse.up")

    def pixel(self, x, y, canvas="bars"):
        """At a point of the window, as [red, green, blue, alpha]."""
        self.settle()
        return self.each(f"#{canvas}", f"""{{
            const box = e.getBoundingClientRect();
            const copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(e, -Math.floor(({x} - box.x) * e.width / box.width),
                              -Math.floor(({y} - box.y) * e.height / box.height));
            return [...copy.getImageData(0, 0, 1, 1).data];
        }}""")[0]

    def color(self, name):
        """An opaque custom property, as pixel() gives it."""
        value, = self.each(":root", f"getComputedStyle(e).getPropertyValue('--{name}')")
        digits = value[1:] if len(value) == 7 else "".join(2 * digit for digit in value[1:])
        return [*bytes.fromhex(digits), 255]

    def table(self):
        """The rows of a range's table, with its times in ns."""
        rows = self.each("#details tbody tr", """[...e.cells].map((cell) =>
            [cell.matches('.number') && cell.title, cell.textContent])""")
        return [tuple(nanoseconds(exact) if exact else text for exact, text in row) for row in rows]

    def assert_range_equals_sql(self):
        """Of a range over all rows, of which the first hundred names and threads are listed."""
        start, end = self.fragment()["range"]
        (origin,), = self.sql("SELECT trace_start()")

        def clipped(table):
            return f"""(SELECT *, min(iif(dur < 0, trace_end(), ts + dur), {origin + end})
                - max(ts, {origin + start}) AS part FROM {table})"""

        slices = self.sql(f"""
            WITH inside AS (SELECT * FROM {clipped("slice")}
                            WHERE part > 0 OR part = 0 AND dur = 0),
            nested AS (SELECT parent_id AS id, sum(part) AS below FROM inside GROUP BY 1)
            SELECT name, count(*) AS n, sum(part) AS total, sum(part - ifnull(below, 0)) AS self,
                   max(part) AS most
            FROM inside LEFT JOIN nested USING (id) GROUP BY name""")
        self.click(".tab:text('Slices')")
        shown = [(name, int(count.replace(",", "")), total, own, most)
                 for name, count, total, own, _, most in self.table()[:100]]
        self.assert_top_rows(shown, slices)

        threads = self.sql(f"""SELECT tid, count(*) AS n, sum(part) AS total
            FROM {clipped("sched")} JOIN thread USING (utid)
            WHERE part > 0 AND utid GROUP BY utid""")
        self.click(".tab:text('CPU by thread')")
        shown = [(int(thread.split()[-1]), int(count.replace(",", "")), total)
                 for thread, _, count, total, _ in self.table()[:100]]
        self.assert_top_rows(shown, threads)

    def assert_top_rows(self, shown, expected):
        self.assertGreater(len(shown), 1)
        self.assertLessEqual(set(shown), set(expected))
        self.assertEqual([row[2] for row in shown],
                         sorted((row[2] for row in expected), reverse=True)[:100])
