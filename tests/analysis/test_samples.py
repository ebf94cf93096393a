"""What sampled stacks add to uninstrumented_cpu."""
from support.dumps import STORE_MAPPING
from support.findings import MAIN, ReportCase, detector_of, warning_ids
from support.protobuf import bundle, packets
from support.reports import validate

MS = 1_000_000
ODEX, OAT, LIBC = "base.odex", "boot.oat", "libc.so"
RUN = ("java.lang.Thread.run", OAT)
HASH = ("java.lang.String.hashCode", OAT)
APP = "data/app/libstore.so"
NATIVE_SOURCE = """namespace db {
namespace {
int hash(int) {}
}
class Store { int size() const {}
  void save(); };
void declared();
void Store::save() {}
Store::~Store() {}
void Store::operator()() {}
bool Store::operator==(const Store &) {}
template <class T> template <class U> void Box<T>::put(U) {}
std::string name() {}
}
static int read(void) {}
"""


def own(name):
    return f"com.ex.{name}", ODEX


def path_of(file):
    return file.split("/") if "/" in file else ("lib", file)


class Sampled:
    """The main thread runs from 0 to `length` ms, with a slice from 80 to 90."""

    def __init__(self, length=100):
        def switch(ms, prev, to):
            return ms * MS, prev, 4, {1: "t", 2: prev, 3: 120, 4: 1, 5: "t", 6: to, 7: 120}

        self.packets = [
            {2: {1: {1: MAIN.pid, 3: MAIN.name}}}, {10: 1, 13: 1},
            bundle(switch(1, 0, MAIN.tid), (80 * MS, MAIN.tid, 3, {2: f"B|{MAIN.pid}|traced\n"}),
                   (90 * MS, MAIN.tid, 3, {2: f"E|{MAIN.pid}\n"}), switch(length, MAIN.tid, 0))]
        self.last_id = 0

    def intern(self, kind, fields):
        self.last_id += 1
        self.packets.append({10: 1, 12: {kind: {1: self.last_id} | fields}})
        return self.last_id

    def add(self, count, *frames, ms=10, tid=MAIN.tid):
        """Frames are (name, file), the innermost first."""
        ids = [self.intern(6, {2: self.intern(5, {2: name}), 4: self.last_id,
                               3: self.intern(19, {7: [self.intern(17, {2: part})
                                                       for part in path_of(file)]})})
               for name, file in reversed(frames)]
        stack = {4: self.intern(7, {2: ids})} if frames else {18: 1}
        self.packets += [{8: ms * MS, 10: 1, 66: {1: 0, 2: MAIN.pid, 3: tid} | stack}] * count
        return self

    def __bytes__(self):
        return packets(*self.packets)


class Samples(ReportCase):
    def row(self, *traces):
        self.found = validate(self.report(*traces))
        (row,) = detector_of(self.found, "uninstrumented_cpu")["rows"]
        return row

    def shares(self, trace, kind):
        return [(share["name"], share["count"]) for share in self.row(trace)["stacks"][kind]]

    def test_the_detail_has_two_of_each_list_and_the_place_is_the_commonest_own_method(self):
        self.write("src/C.kt", "package com.ex\nclass C {\n  fun h() {}\n  fun i() {}\n}")
        library = ("com.vendor.A.f", ODEX)
        row = self.row(Sampled().add(10, ("memcpy", LIBC), library, own("C.h"), own("C.i"), RUN)
                       .add(5, library, RUN).add(6, ("kotlin.B.g", ODEX)).add(2, HASH)
                       .add(5, own("C.i"), RUN))
        self.assertEqual(row["detail"], "89.9% of CPU outside slices · 28 stacks: A.f 54%, B.g 21% "
                                        "· ours: C.h 36%, cut 29%")
        self.assertEqual(row["stacks"]["ours"][0],
                         {"name": "C.h", "symbol": "com.ex.C.h", "count": 10})
        self.assertEqual((row["places"], row["code"]),
                         ([{"role": "sampled", "symbol": "com.ex.C.h", "file": "src/C.kt",
                            "line": 3,
                            "exact": True, "retraced": False}], "sampled at C.kt:3"))

    def test_only_the_rows_samples_outside_slices_with_a_stack_count(self):
        row = self.row(Sampled().add(1, HASH).add(3).add(4, RUN, ms=85).add(5, RUN, tid=101))
        self.assertRegex(row["detail"], " · 1 stack: String.hashCode 100% · ours: cut 100%$")
        self.assertEqual(row["places"], [])
        row = self.row(Sampled().add(3))
        self.assertEqual((row["detail"], "stacks" in row), ("89.9% of CPU outside slices", False))

    def test_what_ran_is_java_else_a_named_frame_else_the_file(self):
        trace = (Sampled().add(5, ("memcpy", LIBC), ("void com.ex.A.f(int)", ODEX))
                 .add(4, ("", OAT), ("_ZN4zlib7inflateEPv.cfi", LIBC), ("main", "app"))
                 .add(3, ("", OAT), ("", LIBC),
                      ("ERROR INVALID_MAP", "")).add(2, ("sort.part.0", "app"))
                 .add(1, ("runtime.mallocgc", "app")))
        self.assertEqual(self.shares(trace, "ran"),
                         [("A.f", 5), ("zlib::inflate", 4), ("[boot.oat]", 3), ("sort.part.0", 2),
                          ("runtime.mallocgc", 1)])
        self.assertEqual(self.shares(trace, "ours"), [("cut", 10), ("A.f", 5)])

    def test_a_stack_is_whole_if_it_reaches_its_threads_entry(self):
        trace = Sampled().add(1, HASH, RUN).add(1, HASH,
                                                ("com.android.internal.os.ZygoteInit.main", OAT))
        for entry in ("__start_thread", "_ZL15__pthread_startPv", "start_thread", "clone3",
                      "__libc_init",
                      "_start"):
            trace.add(1, HASH, (entry, LIBC))
        self.assertEqual(self.shares(trace.add(1, HASH, ("start", LIBC)), "ours"),
                         [("none", 8), ("cut", 1)])

    def test_functions_of_c_and_cpp_are_ours_if_the_checkout_defines_them(self):
        self.write("lagmap.yml", "")
        self.write("jni/store.cc", NATIVE_SOURCE)
        lines = {"_ZN2db5Store4saveEv": 8, "db::Store::size() const": 5, "db::Store::~Store()": 9,
                 "db::Store::operator()": 10, "db::Store::operator==(db::Store const&)": 11,
                 "void db::Box<std::pair<int, int> >::put<int>(int)": 12,
                 "db::(anonymous namespace)::hash(int)": 3, "_ZN2db4nameB5cxx11Ev": 13,
                 "db::Store::save()::{lambda()#1}::operator()() const": 8, "read.cold": 15}
        for name, line in lines.items():
            with self.subTest(name):
                row = self.row(Sampled().add(1, ("memcpy", LIBC), (name, APP), ("main", APP)))
                self.assertEqual(row["code"], f"sampled at store.cc:{line}")
        strangers = [("read", LIBC), ("read", "system/lib64/libz.so"), ("save", APP),
                     ("db::Cache::save()", APP), ("declared", APP), ("std::hash", APP)]
        row = self.row(Sampled().add(1, *strangers))
        self.assertEqual((row["places"], row["stacks"]["ours"][0]["name"]), ([], "cut"))

    def test_a_function_of_several_files_is_that_of_its_programs_name_or_a_guess(self):
        for name in "a", "gallery", "z":
            self.write(f"src/{name}.c", "int main(void) {}")
        for program, flags, code in (("gallery", ("--root", "."), "sampled at gallery.c:1"),
                                     ("other", ("--root", "."), "sampled at a.c:1?"),
                                     ("gallery", (), None)):
            report = self.report(Sampled().add(1, ("main", f"opt/{program}")), flags=flags)
            (row,) = detector_of(validate(report), "uninstrumented_cpu")["rows"]
            self.assertEqual(row["code"], code)

    def test_stacks_has_the_ten_largest(self):
        trace = Sampled()
        for count in range(1, 13):
            trace.add(count, own(f"A.f{count}"))
        self.assertEqual(self.shares(trace, "ran"), [(f"A.f{n}", n) for n in range(12, 2, -1)])

    def test_the_evidence_is_the_worst_repeats_that_has_stacks(self):
        row = self.row(Sampled(100).add(1, own("A.small")), Sampled(300).add(2),
                       Sampled(200).add(1, own("A.large")))
        self.assertRegex(row["detail"], r"^96\.7% .* 1 stack: A\.large ")

    def test_samples_are_retraced_to_their_outermost_methods(self):
        self.write("lagmap.yml", f"project: {{mapping: {self.write('m.txt', STORE_MAPPING)}}}")
        row = self.row(Sampled().add(2, ("a.b.d", ODEX)).add(1, ("a.b.c", ODEX)))
        self.assertIn("Store.reset 67%, Store.load | Store.save 33%", row["detail"])
        self.assertEqual([(each["symbol"], each["retraced"]) for each in row["places"]],
                         [("com.ex.Store.reset", True)])
        self.assertEqual(self.found["warnings"], [])

    def test_the_flag_names_another_mapping_than_the_config(self):
        self.write("lagmap.yml", "project: {mapping: gone.txt}")
        trace = self.write("trace", Sampled().add(1, ("a.b.d", ODEX)))
        done = self.lagmap("analyze", trace, "--mapping", self.write("m.txt", STORE_MAPPING))
        self.assertIn("Store.reset 100%", done.stdout)
        self.assertNotIn("gone.txt", done.stderr)
        done = self.lagmap("analyze", trace, "--mapping", "absent.txt", status=3)
        self.assertIn("--mapping absent.txt: there is no such file", done.stderr)

    def test_a_trace_may_bring_its_own_real_names(self):
        trace = Sampled().add(1, ("a.b", ODEX))
        trace.packets.append({64: {3: {1: "a", 2: "com.ex.Repo", 4: {1: "b", 2: "load"}}}})
        self.assertEqual(self.shares(trace, "ours"), [("Repo.load", 1)])

    def test_a_tenth_of_the_apps_methods_minified_is_warned_of(self):
        for others, expected in (9, ["still_minified"]), (10, []):
            self.row(Sampled().add(1, ("x.a$b.c", ODEX), HASH, RUN,
                                   *(own(f"A.f{n}") for n in range(others))))
            self.assertEqual(warning_ids(self.found), expected)
            self.assertEqual("project.mapping" in self.markdown(), bool(expected))
