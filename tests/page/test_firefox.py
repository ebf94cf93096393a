"""The main paths of both pages, in Firefox."""
from support.browser import FIREFOX
from support.pages import LANE, PADDING, STATE_LANE, PageCase
from support.reports import app_trace
from support.scenes import inversion
from support.systrace import MS


class Firefox(PageCase):
    program = FIREFOX

    def test_the_chain_why_search_a_range_and_back(self):
        self.view(inversion())
        self.assert_answers_as()
        self.assertIn("waits for worker", self.drawn())
        self.assertEqual(self.pixel(*self.x_of(350 * MS), self.y_of("Critical path", 6)),
                         self.color("why-cpu_contention"))
        self.click_at(330 * MS, "worker", PADDING + STATE_LANE + LANE // 2)
        self.click("#why")
        self.assert_answers_as("--slice", "flush")
        self.back()
        self.assertEqual(self.selected(), "flush")

        self.press("/", "r", "e", "s", "Enter")
        self.assertEqual(self.selected(), "resample")
        self.press("0")
        y = self.box("#ruler")["y"] + 8
        self.drag(*((x, y) for x in self.x_of(250 * MS, 450 * MS)))
        self.assert_range_equals_sql()
        self.click(".tab:text('Flame graph')")
        self.assertIn("resample", self.texts(".call"))

    def test_a_comparison(self):
        for side, ms in ("before", 50), ("after", 90):
            for repeat in range(5):
                self.write(f"{side}/{repeat}.txt", app_trace(ms + repeat))
        self.lagmap("compare", "before", "after", "--html")
        self.open(".lagmap/out/comparison.html")
        self.assertRegex(*self.texts("#verdict"), "regressed")
        self.assertRegex(" ".join(self.texts(".call")), r"load\+40 ms")
