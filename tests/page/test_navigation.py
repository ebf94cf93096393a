"""Getting about the page: Back, links, pins, clicks and the search."""
import json

from support.audio import Capture
from support.findings import MAIN, WORKER, App
from support.pages import LANE, PADDING, WHOLE, PageCase
from support.scenes import inversion, scrolling
from support.systrace import MS, Thread

SMALL, LARGE = {"width": 1366, "height": 650}, {"width": 1920, "height": 1000}


def tall():
    """Two threads of 30 lanes, and 20 of one."""
    trace = App()
    for thread in (MAIN, WORKER):
        for level in range(30):
            trace.slice(100 + level, 800 - 2 * level, thread, f"{thread.tid} level {level}.")
    for tid in range(110, 130):
        trace.slice(400, 50, Thread(f"pool-{tid}", tid, MAIN.pid), f"task {tid}.")
    return trace


class Navigation(PageCase):
    def find(self, text):
        self.browser.call("fill", "#search", text)
        self.press("Enter")

    def assert_selection_is_drawn(self):
        self.assertIn(self.selected(), self.drawn())

    def test_back_undoes_each_jump_and_a_waker_leads_on(self):
        self.view(inversion())
        first = self.fragment()
        self.click("[data-detector=main_thread_block] .finding")
        second = self.fragment()
        self.click("#details dt:text('Woken by') + dd button")
        self.assertEqual(self.facts()["Thread"], "worker 101")
        self.settle(100)
        self.click("#details h3:text('Woke') + div button")
        self.assertEqual([self.facts()[key] for key in ("Thread", "Start")], ["app 100", "378 ms"])
        self.back()
        self.assertEqual(self.facts()["Thread"], "worker 101")
        self.back()
        self.assertEqual((self.fragment(), self.selected()), (second, "job"))
        self.back()
        self.assertEqual((self.fragment(), len(self.texts(".cause")) > 1), (first, True))

    def test_a_link_keeps_the_search_the_code_and_the_top(self):
        self.write("app.c", 'void f(void) {\n\tATRACE_BEGIN("checkout");\n}\n')
        self.view(tall().slice(140, 700, MAIN, "checkout"), "--root", ".", viewport=SMALL)
        self.browser.call("fill", "#search", "level 2&=%")
        self.click("[data-detector=main_thread_block] .finding")
        self.browser.call("evaluate", "document.getElementById('scroller').scrollTop = 0")
        self.fragment()
        self.browser.call("reload")
        self.browser.call("waitForSelector", ".label")
        self.assertEqual(self.each("#search", "e.value"), ["level 2&=%"])
        self.assertEqual(self.facts()["location"], "app.c:2")
        self.assertEqual(self.each("#scroller", "e.scrollTop"), [0])

        self.go("slice=9999&episode=77")
        self.assertEqual(self.texts("#link-notice code"), ["slice=9999", "episode=77"])
        self.go("slice=3")
        self.assertEqual(self.texts("#link-notice code"), [])

    def test_a_link_from_a_large_window_shows_its_selection_in_a_small_one(self):
        self.view(tall(), fragment=WHOLE, viewport=LARGE)
        self.click_at(500 * MS, "worker-1", PADDING + 2 * LANE + 8)
        self.assertEqual(self.fragment()["top"][1:], [0, 1])
        link = "#" + self.browser.call("url").partition("#")[2]
        self.open("page.html", link, viewport=SMALL)
        self.assertEqual(self.selected(), "101 level 2.")
        self.assert_selection_is_drawn()

    def test_tall_rows_share_the_pinned_room_and_f_finds_the_selection_there(self):
        self.view(tall(), fragment=WHOLE, viewport=SMALL)
        for name in ("100 level 3.", "101 level 3.", "task 120."):
            self.find(name)
            self.press("p")
        self.settle()
        self.assertEqual(self.texts(".label.pinned .name"), [MAIN.name, "worker-1", "pool-120"])
        for name in ("100 level 28.", "task 129."):
            self.find(name)
            self.press("f")
            self.assert_selection_is_drawn()

    def test_a_double_click_at_the_bottom_fits_what_was_under_it(self):
        self.view(tall(), fragment=WHOLE, viewport=SMALL)
        y = self.y_of(f"{MAIN.name} 100 main", PADDING + 27 * LANE + 8)
        self.assertGreater(y, 650 * 3 / 4)
        self.browser.call("mouse.dblclick", *self.x_of(500 * MS), y)
        left, right = self.fragment()["view"]
        self.assertEqual(self.selected(), "100 level 27.")
        self.assertTrue(30 * MS < left < 127 * MS and 873 * MS < right < 970 * MS)

    def test_after_a_search_keys_are_the_timelines_and_a_mark_shows(self):
        self.view(inversion(), fragment=WHOLE)
        self.find("flush")
        self.press("f", "m")
        self.assertEqual(self.fragment()["marks"], [291 * MS, 378 * MS])
        self.assertEqual(self.each("#ruler", "e.texts.at(-1)"), ["mark 87 ms"])
        self.press("/", "Escape", "0")
        self.assertEqual((self.each("#search", "e.value"), self.fragment()["view"][0] < 0),
                         (["flush"], True))
        self.browser.call("fill", "#search", "job")
        for button, place in ("next", "1 of 5"), ("next", "2 of 5"), ("previous", "1 of 5"):
            self.click(f"#{button}-match")
            self.assertEqual(self.texts("#matches"), [place])
        self.click("#clear-search")
        self.assertNotIn("search", self.fragment())

    def test_search_covers_arguments_and_drawn_labels(self):
        self.view(json.dumps([
            {"pid": 1, "tid": 1, "ph": "X", "ts": 10 * i, "dur": 5, "name": f"get{i}", "args": args}
            for i, args in enumerate([{"url": "/Cart"}, {"size": 77}, {"rows": 77}, {}])]
            + [{"pid": 1, "tid": 1, "ph": "B", "ts": 50, "name": "hang"}]))
        for text, name, count in (("cart", "get0", 1), ("77", "get1", 2), ("rows=77", "get2", 1),
                                  ("not finish", "hang (did not finish)", 1)):
            self.press("0")
            self.find(text)
            self.assertEqual((self.selected(), self.texts("#matches")), (name, [f"1 of {count}"]))
        self.view(scrolling(), "--process", MAIN.name, fragment=WHOLE)
        self.find("ms late")
        self.assertRegex(self.selected(), "^frame 5 ")
        self.assertEqual(self.texts("#matches"), ["1 of 2"])

    def test_long_names_keep_their_ends(self):
        names = [f"com.example.shop.ui.checkout.payment.widgets.CardFormView#{end}"
                 for end in ("measure", "layout")]
        trace = App().slice(100, 150, MAIN, names[0]).slice(300, 150, MAIN, names[1])
        self.view(trace, fragment=WHOLE)
        self.assertEqual([text[-4:] for text in self.drawn() if text.startswith("com.")],
                         ["sure", "yout"])
        ends = self.each("[data-detector=main_thread_block] .name > *",
                         "e.scrollWidth > e.clientWidth")
        self.assertEqual(ends, [True, False] * 2)

    def test_a_launchs_reason_leads_to_its_time(self):
        trace = App("am").launch(200, 300).run(250, 200, MAIN)
        trace.slice(260, 100, MAIN, "bindApplication").slice(370, 50, MAIN, "activityResume")
        self.view(trace)
        self.click(".part:has-text('Bind application')")
        self.assertEqual(self.fragment()["view"], [248 * MS, 372 * MS])

    def test_all_of_a_flag_selects_its_block_and_a_violation_is_named(self):
        generation = Capture().generation().blocks(*range(500))
        generation.miss(500, "device_lost", scheduled_ns=10**12).blocks(*range(501, 999))
        self.view(generation.counters())
        self.assertEqual(self.texts("#banner p"), [])
        self.click(".finding:has-text('device_loss')")
        start, end = self.fragment()["view"]
        self.press("0", "Escape")
        x, = self.x_of((start + end) / 2)
        for offset in (3, 40):
            self.browser.call("mouse.click", x + offset, self.y_of("Blocks", PADDING + 7))
            self.assertEqual(self.selected(), "Block 500, missed: device_loss")
            self.press("Escape")

        self.view(Capture().generation().blocks(0, 1, 2).terminal(1).counters())
        self.assertRegex(*self.texts("#banner p"), "^Violated: .*duplicate")
        self.click("[data-detector=violations] .finding")
        self.assertEqual(self.selected(), "Block 1")
