"""lagmap domains, and the index under it."""
import os
import shutil

from support.checkout import CheckoutCase, line_of, source
from support.findings import MAIN, App

DYNAMIC = object()
IMPORT = "import androidx.tracing.trace\n"
MARKS = 'object Marks { const val LOAD = "load" }\n'


class Calls(CheckoutCase):
    def scan(self, name, text, others=None):
        shutil.rmtree(self.folder / "root", ignore_errors=True)
        self.write_all({f"root/{path}": content
                        for path, content in ({name: text} | (others or {})).items()})
        return self.json("domains", "--root", "root")

    def check(self, name, frame, rows, others=None):
        """Each row is the code within `frame`, then the slices and dynamic calls that it gives."""
        for code, *expected in rows:
            with self.subTest(code):
                found = self.scan(name, frame.replace("@CODE", code), others)
                self.assertEqual([entry["slice"] for entry in found["domains"]]
                                 + [DYNAMIC] * found["dynamic"], expected)

    def hints(self, name, text, others=None):
        return {entry["slice"]: entry["hint"] for entry in self.scan(name, text, others)["domains"]}


class Kotlin(Calls):
    def check_kotlin(self, *rows, head=""):
        self.check("A.kt", head + "fun f() {\n@CODE\n}\n", rows, {"Marks.kt": MARKS})

    def test_qualified_calls_need_no_import(self):
        self.check_kotlin(('androidx.tracing.trace("a") {}', "a"),
                          ('androidx.tracing.traceAsync("a", 1) {}', "a"),
                          ('androidx.compose.ui.util.trace("a") {}', "a"),
                          ('androidx.core.os.trace("a") {}', "a"),
                          ('androidx.tracing.Trace.beginSection("a")', "a"),
                          ('TraceKt.trace("a") {}', "a"), ("androidx.tracing.trace(x) {}", DYNAMIC),
                          ('com.other.tracing.trace("a") {}',), ('beginSection("a")',))

    def test_imported_names_and_their_aliases(self):
        for head, call in {"import androidx.tracing.trace as section": "section",
                           "import androidx.tracing.trace as getSpan": "getSpan",
                           "import androidx.compose.ui.util.trace": "trace",
                           "import android.os.Trace as T": "T.beginSection",
                           "typealias T = android.os.Trace": "T.beginSection",
                           "import android.os.Trace.beginSection": "beginSection",
                           "import android.os.Trace.beginSection as begin": "begin"}.items():
            self.check_kotlin((f'{call}("a")', "a"), (f"{call}(x)", DYNAMIC),
                              ('other.section("a")',), head=head + "\n")
        self.check_kotlin(('section("a")',), head="import com.other.trace as section\n")
        self.check("A.java", "import static android.os.Trace.*;\nclass A { void f() { @CODE } }",
                   [('beginSection("a");', "a")])

    def test_a_tracer_takes_the_name_after_a_category(self):
        self.check_kotlin(('tracer.trace(Marks.LOAD, "a") {}', "a"),
                          ('Tracer.global.traceCoroutine("c", Marks.LOAD) {}', "load"),
                          ('it.trace(name = "a", category = "c") {}', "a"),
                          ("tracer.trace(Marks.LOAD) {}", "load"),
                          head="import androidx.tracing.Tracer\n")

    def test_known_calls(self):
        self.check_kotlin(
            ('// Trace.beginSection("a")',),
            ('trace("a") {}; trace(id) {}',),
            ('val N = "n"; Trace.beginSection(N)', DYNAMIC),
            ('Trace.beginSection("row_$id")', DYNAMIC),
            ('Trace.beginSection("row" + id)', DYNAMIC),
            (r'Trace.beginSection("cost \$5")', "cost $5"),
            ('Trace.beginSection("cache[hit]*")', "cache[[]hit][*]"),
            ('android.os.Trace.beginAsyncSection("a?", 1); TraceCompat.beginSection(LOAD)',
             "a[?]", "load"),
            ('MyTrace.beginSection("a"); Trace.beginSection("")',))

    def test_with_the_import(self):
        self.check_kotlin(
            ('trace("a") {}; trace(id) {}', "a", DYNAMIC),
            ('logger.trace("a"); log.trace(LOAD); log.trace(x); LOG?.trace(LOAD)',),
            ('traceAsync("a", 1) {}; trace(block = {}, label = "b"); trace<Int>("c") {}',
             "a", "b", "c"),
            ("trace(label == x)", DYNAMIC),
            ('fun trace(label: String) {}; fun <T> A<T>.trace(x: Int) {}; a().trace("a")',),
            head=IMPORT)

    def test_wrappers(self):
        self.check_kotlin(
            ("TimeProfiler.start(LOAD)",),
            ("trace.putAttribute(LOAD, v); Trace.setCounter(LOAD, 1); TraceSectionMetric(LOAD)",),
            ("Trace.endAsyncSection(LOAD, 7); AppTraces.stop(LOAD); tracer.finishIt(LOAD)",),
            ('Traces.createTrace("x"); Traces.createTrace("x $p"); Traces.start(other)',),
            ("tracer!!.setup(LOAD)", "load"),
            ("tracer?.a\n?.open(name = LOAD)", "load"))

    def test_a_hint_names_the_constant_as_written(self):
        for code, via in [("AppTraces.start(LOAD)", "LOAD"),
                          ("traces.trace<Items>(Marks.LOAD)", "Marks.LOAD")]:
            self.assertEqual(self.hints("A.kt", f"fun f() {{ {code} }}", {"Marks.kt": MARKS}),
                             {"load": f"A.kt:1 — fun f, via {via}"})

    def test_a_call_is_at_its_first_line(self):
        self.assertEqual(self.hints("A.kt", '\nTrace.beginSection(\n"a")'), {"a": "A.kt:2"})

    def test_nothing_in_a_comment_or_literal_is_code(self):
        for decoy in ['/* /* } */ Trace.beginSection("x") */', "'\"'; '}'; '\\''",
                      '"""\\""" + """ Trace.beginSection("x") } """"', "`it's } (`()",
                      '"${f("}", \'"\') { "${Trace.beginSection("x")}" }} }"',
                      '"""${"\\""} }"""', '"never closed }', '$$"${"']:
            with self.subTest(decoy):
                text = f'fun f() {{\n{decoy}\nTrace.beginSection("a")\n}}'
                self.assertEqual(self.hints("A.kt", text), {"a": "A.kt:3 — fun f"})

    def test_values_of_literals(self):
        self.check_kotlin(
            (r'Trace.beginSection("\"\\\t\n\u00e9\ud83d\ude00")', '"\\\t\né😀'),
            (r'Trace.beginSection("""a\n"b"""")', r'a\n"b"'),
            ('Trace.beginSection("$5 or 5$"); Trace.beginSection($$"$a")', "$5 or 5$", "$a"),
            ('Trace.beginSection("""${a}""")', DYNAMIC))

    def test_constants(self):
        for declarations, *expected in [
                ('private const val N: String = "n"', "n"), ('const private val N = "n"', "n"),
                ('const val N = "n"\nobject B { const val N = "n" }', "n"),
                ('const val N = "n"\nobject B { const val N = "m" }', DYNAMIC),
                ('const val N = "n" + M', DYNAMIC), ('const val N = "n$M"', DYNAMIC)]:
            self.check("B.kt", "@CODE", [(declarations, *expected)],
                       {"A.java": "class A { void f() { Trace.beginSection(B.N); } }"})

    def test_hints_name_the_innermost_declaration(self):
        text = IMPORT + source('''
            val top = trace("val top") { 1 }
            class A(val x: Int = trace("val x") { 1 }, y: Int = trace("class A") { 2 }) : B() {
                private val db by lazy { trace("val db") { A::class } }
                var name: String = ""
                    get() = trace("var name") { field }
                @Inject fun <T> List<T>.short() =
                    trace("fun short") { object : R { } }
                init { trace("class A ") {} }
                fun outer() {
                    fun inner() = trace("fun inner") {}
                    val local = trace("fun outer") { }
                    post(object : Runnable { override fun run() { trace("fun run") {} } })
                }
                abstract fun none(): Int
                companion object { init { trace("class A  ") {} } }
                fun `in ticks`() { trace("fun in ticks") {} }
            }
            object O { init { trace("object O") {} } }
            ''')
        hints = self.hints("A.kt", text)
        self.assertEqual(len(hints), text.count('trace("'))
        for name, hint in hints.items():
            line = line_of(text, f'("{name}")')
            self.assertEqual(hint, f"A.kt:{line} — {name.strip()}")


class Java(Calls):
    def test_calls_and_literals(self):
        self.check("A.java", "class A { void f() {\n@CODE\n} }", [
            ('Trace.beginSection("row_$id");', "row_$id"),
            (r'Trace.beginSection("\101\0601\uuu0042\s");', "A01B "),
            ('Trace.beginSection("""\n    a "b" \\\n    c""");', 'a "b" c'),
            ('s = """\n \\""" Trace.beginSection("x"); }"""; /* /* */ Trace.beginSection("a");',
             "a"),
            ("Tracers.<A>open(LOAD);", "load")], {"Marks.kt": MARKS})

    def test_constants(self):
        self.check("A.java", "class A { @CODE void f() { Trace.beginSection(N); } }", [
            ('final @Keep private static java.lang.String N = "n";', "n"),
            ('static final String M = f(1, 2), N = "n";', "n"),
            ('final String N = "n";', DYNAMIC), ('static String N = "n";', DYNAMIC),
            ('static final String N = "n" + M;', DYNAMIC)])

    def test_hints(self):
        hints = self.hints("A.java", source('''
            import static androidx.tracing.Trace.beginSection;
            class A<T> extends B<T> {
                static { Trace.beginSection("class A"); }
                abstract void trace(String x);
                A(int x) throws E { Trace.beginSection("method A"); }
                @Override public synchronized <U> List<U> load(U u) {
                    if (x) { synchronized (y) { Trace.beginSection("method load"); } }
                    post(new R() { int[] run() { Trace.beginSection("method run"); } });
                    post(new R(1) { { Trace.beginSection("method load "); } });
                }
                record P(int x) { P { Trace.beginSection("class P"); } }
            }'''))
        self.assertEqual([hint.split(" — ")[1] for hint in hints.values()],
                         ["class A", "class P", "method A", "method load", "method load",
                          "method run"])


class Native(Calls):
    def check_body(self, *rows):
        self.check("a.cc", "void Store::save(int x) {\n@CODE\n}\n", rows)

    def test_each_call(self):
        first = ["ATRACE_NAME", "ATRACE_BEGIN", "ATRACE_ASYNC_BEGIN", "atrace_begin_body",
                 "ATrace_beginSection", "ATrace_beginAsyncSection", "LAGMAP_RENDER",
                 "ATRACE_FORMAT"]
        second = ["atrace_begin", "TRACE_EVENT", "TRACE_EVENT_BEGIN", "TRACE_EVENT0",
                  "TRACE_EVENT1", "TRACE_EVENT2", "LAGMAP_SCOPE", "LAGMAP_INSTANT"]
        self.check_body(
            ("".join(f'{call}("{call}", 1);' for call in first), *sorted(first)),
            ("".join(f'{call}(f(1, 2), "{call}");' for call in second), *sorted(second)),
            ("ATRACE_CALL();", "save"), ("LAGMAP_FUNCTION();", "save"),
            ("ATRACE_NAME(__func__); ATRACE_BEGIN(__FUNCTION__);", "save"),
            ('LAGMAP_SCOPE("a"); LAGMAP_BEGIN("c", "b", LAGMAP_INT("key", 1));', "a", "b"),
            ('ATRACE_FORMAT("a %d", x); ATRACE_NAME(name.c_str());', DYNAMIC, DYNAMIC),
            ('ATRACE_END(); ATRACE_INT("a", 1); LAGMAP_ASYNC_END("a"); LAGMAP_COUNTER("a", 1);',))

    def test_lexing(self):
        self.check_body(
            ('ATRACE_NAME("a" /* c */ u8"b"\n R"x()"\\n)x");', 'ab)"\\n'),
            ('ATRACE_NAME("a\\\nb\\x41\\101\\0c");', "abAA"),
            ("x = 1'000; c = '\"'; ATRACE_NAME(\"a\"); y = 2'0;", "a"),
            ('// comment \\\nATRACE_NAME("x");',),
            ('s = R"(\nATRACE_NAME("x"); })";\nATRACE_CALL();', "save"),
            ('#define M() do { \\\n ATRACE_NAME("x"); \\\n }\nATRACE_CALL();', "save"),
            ('#if 0\n#if A\n#else\n#endif\nit\'s } ATRACE_NAME("x");\n'
             "#else\nATRACE_CALL();\n#endif", "save"),
            ('#if 0 || A\nATRACE_NAME("a");\n#elif 0\nATRACE_NAME("x");\n#endif', "a"))

    def test_the_enclosing_function(self):
        self.check("a.cc", "namespace n::m { extern \"C\" {\n@CODE { ATRACE_CALL(); }\n} }", [
            ("template <class T, int N = 1> std::function<void(int)> A<T>::get(T t) const", "get"),
            ("A::A(int x) noexcept : b(x), c{x}, d{}", "A"), ("A::~A()", "~A"),
            ("bool operator==(A a, A b)", "operator=="), ("int A::operator()(int)", "operator()"),
            ("DEFINE(x)\nstatic struct s *make(void) REQUIRES(lock) __acquires(x)", "make"),
            ("namespace v VISIBLE(x) { A::A() NOEXCEPT : b(1)", "A"),
            ("auto get [[nodiscard]] () -> decltype(f(1))", "get"),
            ("class API(x) A final : public B<void(int)> { public: int n{1}; void f() override",
             "f"),
            ("int a[] = { 1 }; enum class E : int { X }; void f()", "f"),
            ("void f() { struct L { void g()", "g"),
            ("#ifdef A\nvoid f(int) {\n#else\nvoid f() {\n#endif\n}\nvoid g()", "g"),
            ("void f() { if (x) {\n#ifdef A\n}\n#else\n}\n#endif\n", "f")])

    def test_prototypes_are_not_calls(self):
        self.check("a.h", "@CODE", [("void atrace_begin(int tag, const char *name);\n"
                                     "inline void atrace_begin_body(const char *name) {}",)])

    def test_constants(self):
        others = {"b.h": '#define N "tree"\n', "Marks.kt": 'const val N = "jvm"'}
        self.check("a.cc", "@CODE\nvoid f() { ATRACE_NAME(n::N); }", [
            ("", "tree"), ('#define N ("o" "wn")', "own"),
            ('namespace n { static const char *const N = "own"; }', "own"),
            ('struct n { static constexpr char N[]{"own"}; };', "own"),
            ('char N[] = "own"; void g(const char *N = "x") { const char *N = "x"; }', "tree"),
            ('#if A\n#define N "a"\n#else\n#define N "b"\n#endif', DYNAMIC)], others)
        self.check("a.c", "@CODE", [("void f() { ATRACE_NAME(N); }", DYNAMIC)],
                   others | {"c.h": '#define N "other"'})


def call(name):
    return f'fun f() {{ Trace.beginSection("{name}") }}\n'


class Output(CheckoutCase):
    def test_yaml_and_json(self):
        self.write_all({
            "domain/base/build.gradle.kts": "",
            "domain/base/Loader.kt": "fun load() {\nTrace.beginSection(Marks.LOAD)\n}",
            "Marks.kt": MARKS, "z/Boot.kt": call("load") * 5 + "Trace.beginSection(x)\n"})
        self.assertEqual(self.lagmap("domains").stdout, source('''
            # Instrumentation: 6 tracing calls across 10 lines of source.
            # Another 1 calls build the name at runtime: in the trace, not in this map.
            domains:
              - slice: "load"
                module: ":domain:base"
                hint: "Loader.kt:2 — fun load, via Marks.LOAD"
                # 5 more: z/Boot.kt:1, z/Boot.kt:2, z/Boot.kt:3, …
            '''))
        self.assertEqual(self.json("domains"), {
            "domains": [{"slice": "load", "module": ":domain:base", "line": 2,
                         "hint": "Loader.kt:2 — fun load, via Marks.LOAD",
                         "file": "domain/base/Loader.kt"}],
            "dynamic": 1, "calls": 6, "lines": 10})

    def test_no_instrumentation(self):
        self.write_all({"app/build.gradle": "", "app/A.kt": "\n" * 30, "app/B.java": "x",
                        "lib/Makefile": "", "lib/a.c": "\n" * 40, "tiny.h": "\n"})
        lines = self.lagmap("domains", "--top", 2).stdout.splitlines()
        self.assertEqual(lines[0], "# Instrumentation: 0 tracing calls across 72 lines of source.")
        self.assertRegex(lines[1], r"^# No instrumentation\..*lagmap mark")
        self.assertEqual(lines[3:], ["#   :lib   40 lines, 1 files", "#   :app   31 lines, 2 files",
                                     "#   … and 1 more"])

    def test_modules(self):
        native = 'void f() {{ ATRACE_NAME("{}"); }}'.format
        self.write_all({"app/build.gradle": "", "app/cpp/CMakeLists.txt": "", "n/Android.bp": "",
                        "app/cpp/A.kt": call(":app"), "app/cpp/x/a.cc": native(":app:cpp"),
                        "app/b.c": native(":app "), "n/B.kt": call(":n"), "C.kt": call(":")})
        found = self.json("domains")["domains"]
        self.assertEqual([entry["module"] for entry in found],
                         [":", ":app", ":app", ":app:cpp", ":n"])

    def test_a_package_may_be_called_build_or_generated(self):
        self.write_all({"app/src/main/java/com/ex/build/A.kt": call("a"),
                        "src/debug/kotlin/generated/B.kt": call("b"),
                        "src/main/generated/C.kt": call("c"), "java/build/D.kt": call("d")})
        self.assertEqual([entry["slice"] for entry in self.json("domains")["domains"]], ["a", "b"])

    def test_what_is_walked(self):
        skipped = "build generated .git .gradle .idea .lagmap node_modules .venv venv".split()
        tests = ["src/test", "a/src/androidTest", "src/testFixtures"]
        self.write_all({f"build/{folder}/x/A.kt": call(folder) + "Trace.beginSection(x)\n"
                        for folder in skipped + tests + ["builds", "mysrc/test"]})
        self.write_all({"outside/B.kt": call("linked file"), "outside/C.kt": call("linked folder"),
                        "build/D.kts": call("script")})
        os.symlink("../outside", self.folder / "build/link")
        os.symlink("../outside/B.kt", self.folder / "build/B.kt")
        os.symlink("nowhere", self.folder / "build/E.kt")
        os.mkfifo(self.folder / "build/F.kt")
        found = self.json("domains", "--root", "build")
        self.assertEqual([entry["slice"] for entry in found["domains"]],
                         ["builds", "linked file", "mysrc/test"])
        self.assertEqual((found["dynamic"], found["lines"]), (2, 11))

    def test_files_as_they_are_saved(self):
        text = "// é\n" + call("a")
        for content in [text.replace("\n", "\r\n"), text.replace("\n", "\r"), "\ufeff" + text,
                        text.rstrip(), text.encode("latin-1"), text.encode("utf-16")]:
            self.write("A.kt", content)
            found = self.json("domains")
            self.assertEqual((found["domains"][0]["hint"], found["lines"]), ("A.kt:2 — fun f", 2))

    def test_a_file_past_the_limit_is_warned_of(self):
        self.write("A.kt", call("a"))
        with open(self.folder / "big.c", "wb") as big:
            big.truncate(33 << 20)
        done = self.lagmap("domains")
        self.assertRegex(done.stderr, "warning: 1 of .* big.c: larger than the limit")
        self.assertIn('slice: "a"', done.stdout)

    def test_a_missing_root(self):
        self.assertIn("--root gone: No such", self.lagmap("domains", "--root", "gone",
                                                          status=2).stderr)

    def test_init_lists_domains_that_analyze_finds(self):
        names = ["cache[hit]*", 'say "\\hi" # é\u2028\x7f', "tab\there"]
        self.write("app/odd\nname.kt", 2 * (call("cache[hit]*") + call("tab\\there") + call(
            r'say \"\\hi\" # é\u2028\u007f')))
        trace = App()
        for i, name in enumerate(names + ["cacheh"]):
            trace.slice(10 * i, 5 - i, MAIN, name)
        self.lagmap("init", self.write("trace", trace), "--root", "app", "--process", MAIN.name)
        markers = self.json("analyze", "trace")["markers"]
        self.assertEqual([(row["location"], row["places"][0]["line"]) for row in markers],
                         list(zip(names, [1, 3, 2])))

    def test_init_leaves_out_more_domains_than_a_config_holds(self):
        self.write("A.kt", "".join(call(f"section {i}") for i in range(20000)))
        self.assertIn("too many", self.lagmap("init", self.write("trace", App())).stderr)
        self.lagmap("analyze", "trace")
