"""The detector that reads what the system says of an app: its ANRs."""
from support.findings import MAIN, SYSTEM, App, DetectorCase, numbers


class Anr(DetectorCase):
    name = "anr"
    SUBJECT = "Input dispatching timed out (Main is not responding)"

    def declared(self, victim):
        trace = App().async_slice(100, 200, MAIN, "window")
        trace.counter(700, SYSTEM, f"ErrorId:{victim}#ab-12", 1)
        return trace.counter(700, SYSTEM, f"Subject(for ErrorId ab-12):{self.SUBJECT}", 1)

    def test_record_outside_the_window_fires(self):
        trace = self.declared("com.example.app 100")
        trace.slice(690, 1, SYSTEM, "expired(1,100,10001,SERVICE_TIMEOUT,20000)")
        (row,) = self.fired(trace, "--start", "window", "--end", "window")
        self.assertEqual((*numbers(row), row["detail"]),
                         (self.SUBJECT, 1, 20000, 20000, "after the window, by 400.0 ms · ab-12"))

    def test_old_record_matches_by_name(self):
        (row,) = self.fired(self.declared("com.example.app"))
        self.assertEqual((*numbers(row), row["detail"]),
                         (self.SUBJECT, 1, 0, 0, "inside the window, at 700.0 ms · ab-12"))

    def test_another_apps_record(self):
        self.assert_clean(self.declared("com.example.app2 200"))

    def test_without_the_category(self):
        self.assert_unavailable(App().slice(1, 2, MAIN, "work"), "category am")

    def test_android_11_writes_no_records(self):
        self.assert_clean(App("am").slice(1, 2, MAIN, "Choreographer#doFrame 7"))
        self.assert_unavailable(App("am").slice(1, 2, MAIN, "Choreographer#doFrame"), "Android 12")
