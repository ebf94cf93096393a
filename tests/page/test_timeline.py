"""The timeline in a real browser: what it shows must be what SQL says."""
import itertools
import json
import random

from support.case import ROOT
from support.findings import MAIN, SYSTEM, WORKER, WORKER_2, App
from support.pages import LANE, PADDING, STATE_LANE, WHOLE, PageCase, nanoseconds
from support.protobuf import packets
from support.systrace import IDLE, MS, Systrace

DEMO = ROOT / "examples/gallery.trace.gz"
MAIN_ROW = f"{MAIN.name} 100 main"
HOSTILE = "</script><img src=x onerror=alert(1)><!--"


def depth(number):
    """How far below the top of a thread with states its slices of that depth are."""
    return PADDING + STATE_LANE + number * LANE + 8


def small_app():
    trace = App().run(100, 200, MAIN).slice(100, 700, MAIN, "outer").slice(150, 100, MAIN, "load 1")
    trace.run(350, 100, WORKER, cpu=1).slice(360, 80, WORKER, "decode")
    trace.waking(420, WORKER, MAIN, cpu=1).run(470, 400, MAIN)
    return trace.slice(500, 200, MAIN, "load 2").slice(550, 50, MAIN, "parse")


def busy_app(seed):
    rng = random.Random(seed)
    trace = App()

    def nest(thread, start, end, level):
        while (start := start + rng.randint(1, 3000)) < end - 2:
            length = rng.randint(0, min(end - start - 1, 40_000 >> level))
            trace.slice(start / 1000, length / 1000, thread, f"job {rng.randrange(12)}")
            nest(thread, start, start + length, level + 1)
            start += length

    for cpu, thread in enumerate((MAIN, WORKER, WORKER_2)):
        nest(thread, 0, 900_000, 0)
        for ms in range(0, 990, 10):
            trace.run(ms + rng.randint(0, 3), rng.randint(1, 6), thread, cpu=cpu)
    return trace.begin(950, WORKER, "unfinished").async_slice(200, 500, MAIN, "request")


def chrome(*events):
    return json.dumps([{"pid": 1, "tid": 1, "ph": "X", "name": "slice"} | event
                       for event in events])


class Timeline(PageCase):
    def test_the_demo_shows_its_main_thread_in_both_themes(self):
        self.view(DEMO, fragment=WHOLE, colorScheme="dark", deviceScaleFactor=2)
        self.assertLess(self.box(".label[title$=main]")["bottom"], 500)
        self.assertLessEqual({"open_gallery", "sort_by_date", "Running"}, set(self.drawn()))
        self.assertEqual(self.each("#ink", "e.width / e.clientWidth"), [2])
        corner = 1360, self.y_of("CPUs")
        dark = self.pixel(*corner)
        self.press("t")
        self.assertLess(sum(dark[:3]), 200)
        self.assertGreater(sum(self.pixel(*corner)[:3]), 600)

    def test_a_drags_totals_equal_sqls(self):
        self.view(busy_app(seed=1), fragment=WHOLE)
        y = self.box("#ruler")["y"] + 8
        for times in ((213 * MS, 588 * MS), (990 * MS, 640 * MS)):
            self.drag(*((x, y) for x in self.x_of(*times)))
            for edge, time in zip(self.fragment()["range"], sorted(times)):
                self.assertAlmostEqual(edge, time, delta=2 * MS)
            self.assert_range_equals_sql()

    def test_a_drag_takes_only_the_rows_that_it_crosses(self):
        self.view(small_app(), fragment=WHOLE)
        left, right = self.x_of(50 * MS, 900 * MS)
        self.drag((left, self.y_of(MAIN_ROW)), (right, self.y_of(MAIN_ROW, 50)))
        self.assertEqual([row[:4] for row in self.table()], [
            ("outer", "1", 700 * MS, 400 * MS), ("load 2", "1", 200 * MS, 150 * MS),
            ("load 1", "1", 100 * MS, 100 * MS), ("parse", "1", 50 * MS, 50 * MS)])
        self.click(".sort:text('Self')")
        self.click(".sort:text('Self')")
        self.assertEqual([row[0] for row in self.table()], ["parse", "load 1", "load 2", "outer"])

        self.click(".tab:text('Flame graph')")
        self.click(".mode:text('Slices')")
        self.assertEqual(self.each(".call", "e.title"), [
            "All slices: 700 ms, 100%", "outer: 700 ms, 100%", "load 2: 200 ms, 29%",
            "load 1: 100 ms, 14%", "parse: 50 ms, 7.1%"])
        self.click(".call:has-text('load 2')")
        self.assertEqual(self.each(".call", "e.style.width"), ["100%", "100%", "100%", "25%"])

    def test_a_slice_tells_its_states_and_leads_to_its_waker(self):
        self.view(small_app(), fragment=WHOLE)
        self.click_at(320 * MS, MAIN_ROW, depth(0))
        facts = self.facts()
        self.assertEqual([self.selected(), facts["Start"], facts["Duration"], facts["Self time"]],
                         ["outer", "100 ms", "700 ms", "400 ms"])
        self.assertEqual(self.texts("#details .legend li"),
                         ["Running530 ms76%", "Sleeping120 ms17%", "Runnable50 ms7.1%"])
        self.click("#details dt:text('Woken by') + dd button")
        facts = self.facts()
        self.assertEqual([facts[key] for key in ("State", "Thread", "Start", "CPU", "Priority")],
                         ["Running", "worker-1 101", "350 ms", "1", "120"])
        self.click_at(200 * MS, "CPU 0")
        self.assertEqual((self.selected(), self.facts()["Began in"]), (f"{MAIN.name} 100", "outer"))

    def test_search(self):
        self.view(small_app(), fragment=WHOLE)
        self.press("/")
        self.browser.call("keyboard.type", "LOAD")
        self.assertEqual(self.texts("#matches"), ["2"])
        found = []
        for key in ("Enter", "Enter", "Enter", "Shift+Enter"):
            self.press(key)
            found.append((self.selected(), *self.texts("#matches")))
        self.assertEqual(found, [("load 1", "1 of 2"), ("load 2", "2 of 2")] * 2)
        self.assertEqual(self.pixel(*self.x_of(240 * MS), self.y_of(MAIN_ROW, depth(1))),
                         self.color("match"))
        self.browser.call("fill", "#search", "worker-1")
        self.press("Enter")
        self.settle()
        self.assertEqual(self.texts(".label.selected .name"), ["worker-1"])
        self.browser.call("fill", "#search", ".*")
        self.assertEqual(self.texts("#matches"), ["none"])

    def test_keys_and_the_wheel_move_the_view(self):
        self.view(small_app(), fragment=f"#view={400 * MS},{600 * MS}")
        x, = self.x_of(450 * MS)
        self.browser.call("mouse.move", x, 400)

        def move(action):
            before = self.fragment()["view"]
            action()
            after = self.fragment()["view"]
            return after[0] - before[0], (after[1] - after[0]) / (before[1] - before[0])

        def wheel():
            self.browser.call("keyboard.down", "Control")
            self.browser.call("mouse.wheel", 0, -100)
            self.browser.call("keyboard.up", "Control")

        for zoom_in in (lambda: self.press("w"), wheel):
            self.assertLess(move(zoom_in)[1], 0.9)
            self.assertAlmostEqual(*self.x_of(450 * MS), x, delta=3)
        self.assertGreater(move(lambda: self.press("s"))[1], 1.1)
        for key, sign in (("d", 1), ("a", -1)):
            shift, factor = move(lambda: self.press(key))
            self.assertGreater(shift * sign, 0)
            self.assertAlmostEqual(factor, 1, places=4)
        self.press("0")
        start, end = self.fragment()["view"]
        self.assertTrue(start <= 0 and end >= 1000 * MS)

        overview = self.box("#overview")
        self.drag(*((overview["x"] + share * overview["width"], overview["y"] + 9)
                    for share in (0.25, 0.5)))
        for edge, time in zip(self.fragment()["view"], (250 * MS, 500 * MS)):
            self.assertAlmostEqual(edge, time, delta=2 * MS)

    def test_the_keyboard_alone_selects_and_the_fragment_keeps_it(self):
        self.view(small_app(), fragment=WHOLE)
        walked = []
        for key in ("ArrowRight", "ArrowDown", "ArrowRight", "ArrowDown", "ArrowUp"):
            self.press(key)
            walked.append(self.selected())
        self.assertEqual(walked, ["outer", "load 1", "load 2", "parse", "load 2"])
        self.press("f", "m", "p", "?")
        self.assertTrue(self.browser.call("isVisible", "#help"))
        self.press("Escape")
        self.click(".label:has-text('CPUs') button")
        kept, labels = self.fragment(), self.labels()
        self.assertEqual((kept["view"], kept["marks"]),
                         ([476 * MS, 724 * MS], [500 * MS, 700 * MS]))
        self.assertEqual([tuple(kept["slice"])],
                         self.sql("SELECT id FROM slice WHERE name = 'load 2'"))
        self.assertEqual(labels[:3], [MAIN.name, "CPUs", MAIN.name])

        self.browser.call("reload")
        self.browser.call("waitForSelector", ".label")
        self.assertEqual((self.selected(), self.labels()), ("load 2", labels))
        self.press("m", "m")
        self.assertEqual(self.fragment(), kept)
        self.go("view=9,1,x&slice=999&value=-3&block=0&rows=1e9&pinned=77777&range=5&top=-1")
        self.assertEqual(self.texts("#link-notice code"),
                         ["view=9,1,x", "range=5", "slice=999", "value=-3", "block=0"])

    def test_nanoseconds_survive_months_of_uptime(self):
        boot = 200 * 86400 * 10**9 + 123_456_789
        slices = {"first": (0, 7), "brief": (3 * 10**9 + 1, 3 * 10**9 + 4),
                  "next": (3 * 10**9 + 5, 3 * 10**9 + 18)}
        events = [{8: boot + time, 10: 1, 11: {9: kind, 11: 1, 23: name}}
                  for name, times in slices.items() for kind, time in zip((1, 2), times)]
        self.view(packets({60: {1: 1, 4: {1: 1, 2: 1, 5: "main"}}}, *events),
                  fragment="#view=2999999998,3000000022")
        for time, name, start, length in ((3 * 10**9 + 2, "brief", "3.000000001 s", "3 ns"),
                                          (3 * 10**9 + 6, "next", "3.000000005 s", "13 ns")):
            self.click_at(time, "main 1 main")
            facts = self.facts()
            self.assertEqual((self.selected(), facts["Start"], facts["Duration"]),
                             (name, start, length))
            self.assertEqual([(int(facts["Timestamp"]),)],
                             self.sql(f"SELECT ts FROM slice WHERE name = '{name}'"))

    def test_a_stray_event_years_earlier_costs_no_precision(self):
        epoch = 1_700_000_000_000_000
        self.view(chrome({"ts": 5, "dur": 1}, *({"ts": epoch + 9 * i, "dur": 1} for i in range(4))),
                  fragment="#slice=4")
        self.assertEqual(int(self.facts()["Timestamp"]), (epoch + 27) * 1000)
        self.assertIn("edge", *self.texts("#banner"))

    def test_a_hostile_name_shows_as_text(self):
        names = [{"ph": "M", "name": f"{what}_name", "args": {"name": HOSTILE}}
                 for what in ("thread", "process")]
        trace = self.write("<img src=x onerror=alert(1)>", chrome(
            {"ts": 0, "dur": 50_000, "name": HOSTILE, "cat": HOSTILE, "args": {HOSTILE: HOSTILE}},
            {"ts": 0, "ph": "C", "name": HOSTILE, "args": {"__proto__": 1}}, *names))
        self.view(self.folder / trace)
        self.assertIn(HOSTILE, self.drawn())
        self.assertIn(HOSTILE, self.labels())
        self.click("[data-detector=main_thread_block] .finding")
        self.browser.call("mouse.move", *self.x_of(25 * MS), self.y_of(HOSTILE + " 1 main"))
        self.assertEqual(self.texts(".finding .name, #details-title"), [HOSTILE] * 3)
        self.assertEqual(self.texts("#tooltip"), ["50 ms" + HOSTILE])
        self.assertEqual(self.facts()["args." + HOSTILE], HOSTILE)
        self.click("#why")
        self.assertIn(HOSTILE, self.selected())
        self.go("range=0,1000")
        self.assertEqual(self.table()[0][0], HOSTILE)
        self.click(".tab:text('Flame graph')")
        self.assertIn(HOSTILE, self.texts(".call .name"))
        self.assertEqual(self.browser.call("title"), f"{trace} · lagmap")
        self.assertEqual(self.texts("img"), [])

    def test_arguments_equal_sqls(self):
        rng = random.Random(2)
        values = [0, -1, 7, 2**51, -2**51, 2**63 - 1, 0.1, -1e300, True, "text", "é\n"]
        self.view(chrome(*({"ts": i, "dur": 1, "args": {
            key: rng.choice(values) for key in rng.sample("abcde", rng.randint(0, 4))}}
            for i in range(25))))
        expected = [{} for _ in range(25)]
        for slice_id, key, value in self.sql("""
                SELECT s.id, key, coalesce(real_value, display_value) AS value
                FROM slice s JOIN args USING (arg_set_id)"""):
            expected[slice_id][key] = value
        for slice_id, arguments in enumerate(expected):
            self.go(f"slice={slice_id}")
            shown = {key: type(arguments.get(key))(text) for key, text in self.facts().items()
                     if key.startswith("args.")}
            self.assertEqual(shown, arguments)

    def test_counters_have_their_scale_and_every_value(self):
        trace = small_app()
        for ms, khz in ((0, 300_000), (500, 2_400_000)):
            trace.event(ms, IDLE, "cpu_frequency", f"state={khz} cpu_id=0")
        trace.event(10, IDLE, "cpu_idle", "state=4294967295 cpu_id=0")
        for ms, value in ((100, -2.5), (300, 1e-3), (600, 7)):
            trace.counter(ms, MAIN, "level", value)
        self.view(trace, fragment=WHOLE)
        self.assertEqual(self.texts(".scale"),
                         ["0 to 2.4 GHz", "active to idle state 0", "0 to 1", "-2.5 to 7"])
        self.assertLessEqual({"300 MHz", "2.4 GHz", "active", "-2.5", "0.001", "7"},
                             set(self.drawn()))
        low, high = (self.pixel(x, self.y_of("CPU 0 frequency", 10))
                     for x in self.x_of(400 * MS, 900 * MS))
        self.assertTrue(low == self.color("ground") != high)
        self.click_at(400 * MS, "level")
        self.assertEqual([self.facts()[key] for key in ("Value", "Change", "Held for")],
                         ["0.001", "+2.501", "300 ms"])

    def test_the_longest_of_a_crowd_in_one_pixel_is_the_one_selected(self):
        lengths = [2 if i != 1234 else 700 for i in range(3000)]
        starts = [5_000_000 + sum(lengths[:i]) + i for i in range(3000)]
        self.view(chrome({"ts": 0, "dur": 1}, {"ts": 10**8, "dur": 1},
                         *({"ts": ts, "dur": dur} for ts, dur in zip(starts, lengths))))
        self.press("0")
        self.click_at(starts[1234] * 1000, "Thread")
        self.assertEqual(self.facts()["Duration"], "700 µs")

    def test_at_every_zoom_a_column_is_painted_where_a_slice_is(self):
        rng = random.Random(3)
        edges = list(itertools.accumulate(int(rng.paretovariate(0.7)) for _ in range(24_000)))
        slices = [(1000 * (start - edges[0]), 1000 * (end - edges[0]))
                  for start, end in zip(edges[::2], edges[1::2])]
        self.view(chrome(*({"ts": start // 1000, "dur": (end - start) // 1000}
                           for start, end in slices)))
        y = int(self.y_of("Thread") - self.box("#bars")["y"])
        for zoom in (1, 3, 10, 40, 500):
            self.go(f"view=0,{slices[-1][1] // zoom}")
            self.settle()
            line, = self.each("#bars", f"""{{
                const copy = new OffscreenCanvas(e.width, 1).getContext('2d');
                copy.drawImage(e, 0, -{y});
                return [...new Int32Array(copy.getImageData(0, 0, e.width, 1).data.buffer)];
            }}""")
            painted = {x for x, pixel in enumerate(line) if pixel != -1}
            scale = len(line) / (slices[-1][1] // zoom)
            filled = {x for start, end in slices
                      for x in range(int(start * scale), min(int(end * scale) + 1, len(line)))}
            self.assertTrue(20 < len(filled) < len(line) - 20, zoom)
            for some, others in ((painted, filled), (filled, painted)):
                self.assertEqual([x for x in some if others.isdisjoint(range(x - 2, x + 3))], [])

    def test_a_flow_is_an_arrow_and_a_link(self):
        flow = {"cat": "c", "id": 1, "name": "hop", "bp": "e"}
        self.view(chrome({"ts": 0, "dur": 100, "name": "send"}, {"ts": 50, "ph": "s"} | flow,
                         {"ts": 900, "dur": 100, "name": "take", "tid": 2},
                         {"ts": 950, "ph": "f", "tid": 2} | flow),
                  fragment="#slice=0&view=0,1000000")
        x, = self.x_of(900_000)
        self.assertEqual(self.pixel(x - 5, self.y_of("Thread 2", 10), "ink"), self.color("accent"))
        self.click("#details .link:text('take')")
        self.assertEqual(self.selected(), "take")

    def test_loss_and_unfinished_slices_are_shown(self):
        trace = Systrace().slice(1000, 10, MAIN, "before").slice(1000, 1, SYSTEM, "other")
        trace.lines.append((1200, "CPU:0 [LOST 12 EVENTS]\n"))
        self.view(trace.begin(1500, MAIN, "stuck").counter(2000, MAIN, "end", 1))
        self.assertRegex(self.texts("#banner")[0], "^Data was lost: .*12")
        self.assertEqual([self.pixel(x, 700, "ink")[3] > 0 for x in self.x_of(250 * MS, 750 * MS)],
                         [True, False])
        self.assertIn("stuck (did not finish)", self.drawn())
        self.click("[data-detector=main_thread_block] .finding")
        self.assertRegex(self.facts()["Duration"], "^did not finish; 500 ms")
        self.click("text=Show where")
        self.assertLess(self.fragment()["view"][1], 700 * MS)

    def test_samples_give_stacks_and_a_flame_graph(self):
        interned = {5: [{1: 1, 2: "main"}, {1: 2, 2: "_ZN3dsp4hashEi"}], 19: {1: 1},
                    6: [{1: 1, 2: 1, 3: 1}, {1: 2, 2: 2, 3: 1}],
                    7: [{1: 1, 2: [1]}, {1: 2, 2: [1, 2]}]}
        self.view(packets({10: 1, 13: 1, 12: interned}, *(
            {8: 1000 * (i + 1), 10: 1, 66: {1: 0, 2: 5, 3: 5, 4: 1 + (i > 0)}} for i in range(4))),
            fragment="#sample=2")
        self.assertEqual(self.texts("#details code"), ["dsp::hash", "main"])
        self.go("range=0,3000")
        self.assertEqual(self.each(".call", "e.title")[1:],
                         ["main: 4 samples, 100%", "dsp::hash: 3 samples, 75%"])

    def test_thousands_of_rows_cost_only_those_on_the_screen(self):
        self.view(chrome(*({"ts": tid, "dur": 5, "tid": tid, "name": f"n{tid}."}
                           for tid in range(1, 3001))))
        self.assertLess(len(self.labels()), 50)
        self.browser.call("fill", "#search", "n2990.")
        self.press("Enter")
        self.assertLess(self.box(".label.selected")["bottom"], self.box("#details")["top"])
        self.assertEqual(nanoseconds(self.facts()["Start"]), 2989_000)
        self.assertEqual(self.texts("#group"), ["Process 1"])

    def test_a_damaged_page_says_so(self):
        self.view(DEMO)
        page = self.folder / "page.html"
        page.write_text(page.read_text().replace('"tails">e', '"tails">x'))
        self.open(page)
        self.assertIn("cannot be opened", *self.texts("#status"))
        self.assertTrue(self.browser.take_faults())
