"""Real thread dumps and R8 mappings. The expected chains were read from the files."""
import json
import re
from collections import defaultdict

from support.case import CORPUS
from support.dumps import DumpCase, names, spelled, thread

METHOD = re.compile(r"\s+(?:(\d+):(\d+):)?\S+ ([^ (]+)\(.*\)(?::(\d+))?(?::\d+)? -> (\S+)")


def chains_by_frame(mapping):
    """For the first line of every range: the methods of its chain, each with its line."""
    chains = defaultdict(list)
    for line in mapping.splitlines():
        if found := re.fullmatch(r"(\S+) -> (\S+):", line):
            real, minified = found.groups()
        elif (found := METHOD.fullmatch(line)) and found[1]:
            first, _, method, original, name = found.groups()
            chains[f"{minified}.{name}(SourceFile:{first})"].append(
                (method if "." in method else f"{real}.{method}", int(original or first) or None))
    return chains


class Dumps(DumpCase):
    def read(self, name):
        text = (CORPUS / "anr" / name).read_text()
        report = self.explain(text)
        self.assertEqual((report["threads"], report["set_aside"]["unread_lines"],
                          report["warnings"]),
                         (text.count('\n"'), 0, []))
        return report

    def test_main_waits_for_a_thread_that_sleeps_with_the_lock(self):
        report = self.read("lock-wait.txt")
        (chain,) = report["chains"]
        (lock,) = chain["locks"]
        activity = "io.sentry.samples.android.MainActivity"
        self.assertEqual(
            (names(chain["queued"]), spelled(report["main"]["top"]), lock["address"],
             chain["root"]["name"], chain["root"]["state"], spelled(lock["taken_at"])),
            (["main"], f"{activity}$2.run(MainActivity.java:177)", "0x0d3a2f0a", "Thread-9",
             "sleeping", f"{activity}$1.run(MainActivity.java:162)"))
        self.assertEqual(names(report["working"]), ["FileObserver", "OkHttp ConnectionPool",
                                                    "Okio Watchdog", "perfetto_hprof_listener"])

    def test_main_stands_at_a_debuggers_breakpoint(self):
        report = self.read("native-only.txt")
        self.assertEqual((report["chains"], report["lock_notes"], report["main"]["sys_tid"]),
                         ([], False, 9955))
        self.assertEqual(report["main"]["stack"][8]["symbol"], "cbBreakpoint")
        self.assertIn("RenderThread", names(report["working"]))


class Mappings(DumpCase):
    def test_every_range_retraces_to_its_chain(self):
        for path in sorted((CORPUS / "mapping").iterdir()):
            self.use_mapping(path.read_bytes())
            chains = chains_by_frame(path.read_text())
            self.write("dump.txt", "".join(thread(frame, tid, "Runnable", frame)
                                           for tid, frame in enumerate(chains, 2)))
            report = json.loads(self.lagmap("anr", "dump.txt", "--json").stdout)
            self.assertEqual((report["retraced"]["frames"], report["retraced"]["unplaced"],
                              len(report["working"]) + report["set_aside"]["idle_threads"]),
                             (len(chains), 0, len(chains)))
            for each in report["working"]:
                found = [(frame["symbol"], frame["line"]) for frame in each["stack"]]
                whole = chains[each["name"]]
                ends_synthesized = path.name == "outlines.txt" and whole[-1][1] is None
                self.assertIn(found, [whole, whole[:-1]] if ends_synthesized else [whole])

    def test_an_outline_inside_an_inline_chain(self):
        self.use_mapping((CORPUS / "mapping/outlines.txt").read_bytes())
        controller = "com.example.projection.MapProjectionViewController"
        inlined = {"onProjectionView": 160, "createProjectionMarkerInternal": 133,
                   "createProjectionMarker": 79}
        self.assertEqual(
            self.retrace("ev.h.b(SourceFile:3)", "uu0.k.l(SourceFile:43)"),
            [f"{controller}.{method}(MapProjectionViewController.kt:{line})"
             for method, line in inlined.items()]
            + ["com.example.MapAnnotations.createProjectionMarker(MapAnnotations.kt:63)"])
