"""lagmap instrument: what it writes, and that the result behaves as the original did."""
import random
import shutil
import subprocess
import zipfile

from support.case import LAGMAP
from support.jvm import ASM, FIXTURES, RUNTIME, JvmCase

CART = "shop.Cases "
DISPATCH = "1048574,1,android.os.Handler dispatchMessage (Landroid.os.Message;)V"
CALLS = """
main(calleeThrows(passesOn(thrower)) localCatch(startsWithLoop) withFinally(thrower startsWithLoop)
lockedBlock lockedMethod recurse(recurse(recurse)) lambda(lambda$lambda$1(recurse))
construct(<init> <init>) construct(<init>(thrower)) construct(<init> <init>(thrower))
startsWithLoop wide <init> <init> greet(get(hidden)) <init> <init> get(hidden))"""


def tree(rows):
    """Slices, as (depth, name) in time order, written as nested calls."""
    text, level = "", 0
    for depth, name in [*rows, (0, "")]:
        text += "(" if depth > level else ")" * (level - depth) + " "
        text, level = text + name.rpartition(".")[2], depth
    return text.strip()


class Rewriter(JvmCase):
    def setUp(self):
        super().setUp()
        for path in FIXTURES.glob("shop/Cases*.class"):
            self.write(f"classes/shop/{path.name}", path.read_bytes())

    def files(self, name):
        root = self.folder / name
        return {str(path.relative_to(root)): path.read_bytes()
                for path in root.rglob("*") if path.is_file()}

    def jar(self, name, files, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(self.folder / name, "w") as jar:
            for entry, data in files.items():
                jar.writestr(zipfile.ZipInfo(entry, (2001, 2, 3, 4, 5, 6)), data, method)
        return name

    def entries(self, name):
        with zipfile.ZipFile(self.folder / name) as jar:
            return {entry: jar.read(entry) for entry in jar.namelist()}

    def lines(self, name):
        return (self.folder / name).read_text().splitlines()

    def names(self, path):
        return [line.split(",", 2)[2] for line in self.lines(path)]

    def test_every_begin_has_one_end_and_behaviour_is_the_same(self):
        self.lagmap("instrument", "classes", "-o", "traced")
        self.assertEqual(self.java(["traced"], "shop.Cases", LAGMAP_OUTPUT="trace.txt").stdout,
                         self.java(["classes"], "shop.Cases").stdout)
        text = (self.folder / "trace.txt").read_text()
        self.assertEqual(text.count(": B|"), text.count(": E|"))
        self.assertRegex(text, r"B\|\d+\|(#\d+)\n.*E\|\d+\|\1\n")

        self.assertEqual(self.slices("trace.txt", "count(*)", "dur < 0"), [(0,)])
        self.assertEqual(tree(self.slices("trace.txt", "depth, s.name", "t.name != 'worker'")),
                         "<clinit> " + " ".join(CALLS.split()))
        self.assertEqual(tree(self.slices("trace.txt", "depth, s.name", "t.name = 'worker'")),
                         "thrower lambda$main$0")

    def test_the_maps_and_a_second_pass(self):
        self.write("classes/res/ü.txt", b"\xff text")
        runtime = {name: data for name, data in self.entries(RUNTIME).items() if ".class" in name}
        for name, data in runtime.items():
            self.write(f"classes/{name}", data)
        self.java([FIXTURES, ASM], "tools.Oddities", ".")
        (self.folder / "module-info.class").rename(self.folder / "classes/module-info.class")
        before = self.files("classes")
        self.lagmap("instrument", "classes", "-o", "one/classes", env={"LC_ALL": "C"})
        *lines, last = self.lines("one/methodMapping.txt")
        self.assertEqual(last, DISPATCH)
        self.assertEqual([line.split(",")[0] for line in lines],
                         [str(n + 1) for n in range(len(lines))])
        names = [line.split(",", 2)[2].split() for line in lines]
        self.assertEqual(names, sorted(names))
        self.assertRegex("\n".join(lines), r"(?m)^\d+,9,shop.Cases main \(\[Ljava.lang.String;\)V$")

        heading, *ignored = self.lines("one/ignoreMethodMapping.txt")
        self.assertEqual(heading, "ignore methods:")
        self.assertIn("lagmap.Trace i (I)V", ignored)
        self.assertEqual([line for line in ignored if not line.startswith("lagmap.")], [
            "module-info", CART + "<init> ()V", CART + "access$000 ()Ljava.lang.String;",
            CART + "callFree (I)I", CART + "empty ()V", CART + "getSize ()I", CART + "inC ()V",
            CART + "setSize (I)V", "shop.Cases$Child <init> (Ljava.lang.String;)V",
            "shop.Cases$Greeter get ()Ljava.lang.Object;",
            "shop.Cases$Parent get ()Ljava.lang.Object;"])

        after = self.files("one/classes")
        self.assertEqual(self.files("classes"), before)
        self.assertEqual({name for name in before if after[name] == before[name]},
                         {"res/ü.txt", "module-info.class", *runtime})
        self.lagmap("instrument", "one/classes", "-o", "two/classes")
        self.assertEqual(self.files("two"), self.files("one"))

    def test_a_jar_keeps_all_but_its_signature_and_is_reproducible(self):
        kept = {"META-INF/MANIFEST.MF": b"Main-Class: shop.Cases\n", "shop/": b"", "a.bin": b"\0\1"}
        signature = {"META-INF/KEY.SF": b"x", "META-INF/KEY.RSA": b"y"}
        self.jar("app.jar", kept | signature | self.files("classes"), zipfile.ZIP_STORED)
        done = self.lagmap("instrument", "app.jar", "-o", "one/", env={"TZ": "Asia/Tokyo"})
        self.assertIn("app.jar!/META-INF/KEY.SF: this signature was dropped", done.stderr)
        entries = self.entries("one/app.jar")
        self.assertEqual(list(entries), [*kept, *self.files("classes")])
        self.assertEqual({name: entries[name] for name in kept}, kept)
        with zipfile.ZipFile(self.folder / "one/app.jar") as jar:
            self.assertEqual({(each.date_time, each.compress_type) for each in jar.infolist()},
                             {((2001, 2, 3, 4, 5, 6), zipfile.ZIP_STORED)})
        self.lagmap("instrument", "app.jar", "-o", "two/app.jar", env={"TZ": "UTC"})
        self.assertEqual(self.files("two"), self.files("one"))

    def test_several_inputs_share_a_map_and_may_become_one_jar(self):
        child = self.folder / "classes/shop/Cases$Child.class"
        (self.folder / "lib").mkdir()
        self.jar("lib/classes", {"shop/Cases$Child.class": child.read_bytes(), "x": b"later"})
        child.unlink()
        self.write("classes/x", "first")
        self.lagmap("instrument", "classes", "lib/classes", "-o", "apart")
        done = self.lagmap("instrument", "classes", "lib/classes", "-o", "all.jar")
        self.assertIn("same name: 1, such as lib/classes!/x", done.stderr)
        self.assertEqual(self.entries("all.jar"),
                         self.entries("apart/2-classes") | self.files("apart/classes"))
        self.assertEqual(self.lines("methodMapping.txt"), self.lines("apart/methodMapping.txt"))

    def test_one_jar_behaves_as_the_class_path_did(self):
        manifest, services = "META-INF/MANIFEST.MF", "META-INF/services/shop.Payment"
        self.write("classes/" + services, "shop.Card")
        self.write("classes/mine", "mine")
        self.jar("plain.jar", {manifest: b"Manifest-Version: 1.0\nMain-Class: shop.Cases\n",
                               services: b"shop.Cash # no line end",
                               "META-INF/versions/9/dormant": b"never read"})
        self.jar("multi.jar", {manifest: b"Manifest-Version: 1.0\nmulti-release: TRUE\n",
                               services: b"shop.Gift\n", "META-INF/versions/9/theirs": b"new",
                               "theirs": b"old", "META-INF/versions/9/mine": b"not mine"})
        done = self.lagmap("instrument", "classes", "plain.jar", "multi.jar", "-o", "all.jar")
        self.assertIn("same name: 1, such as multi.jar!/META-INF/versions/9/mine", done.stderr)
        entries = self.entries("all.jar")
        self.assertEqual(entries[services], b"shop.Card\nshop.Cash # no line end\nshop.Gift\n")
        self.assertEqual(next(iter(entries.values())).split(b"\r\n")[:3],
                         [b"Manifest-Version: 1.0", b"Main-Class: shop.Cases",
                          b"Multi-Release: true"])
        self.assertEqual([name for name in entries if "versions" in name],
                         ["META-INF/versions/9/theirs"])

    def test_a_base_map_keeps_ids_and_never_frees_one(self):
        base = "40000,1,shop/Gone a ()V\r\n\r\n7,0,shop/Cases wide (J)D\r\n" + DISPATCH
        self.write("methodMapping.txt", base.encode("utf-16"))
        self.lagmap("instrument", "classes", "-o", "traced", "--base-map", "methodMapping.txt",
                    "--include", "shop/Cases,shop.Typo", "--exclude", "shop.Cases$*")
        lines = self.lines("methodMapping.txt")
        self.assertEqual(lines[:3], ["7,8,shop.Cases wide (J)D", "40000,1,shop.Gone a ()V",
                                     "40001,8,shop.Cases <clinit> ()V"])
        self.assertNotIn("Cases$", "".join(lines))
        self.java(["traced"], "shop.Cases", LAGMAP_OUTPUT="trace.txt")
        self.assertEqual(self.slices("trace.txt", "s.name", "depth = 0 AND t.name != 'worker'"),
                         [("shop.Cases.<clinit>",), ("shop.Cases.main",)])

        self.write("other.txt", "7,1,a.B c ()V")
        done = self.lagmap("instrument", "traced", "-o", "again", "--base-map", "other.txt",
                           status=3)
        self.assertIn("wide (J)D is already instrumented with id 7, which a.B c ()V", done.stderr)
        done = self.lagmap("instrument", "classes", "-o", "again", "--include", "shop.Typo")
        self.assertIn("--include shop.Typo: no class", done.stderr)
        self.assertIn("methodMapping.txt is replaced by a map with other ids", done.stderr)

    def test_an_r8_mapping_restores_names(self):
        self.write("mapping.txt", """\ufeff# compiler: R8
com.real.Cart -> shop.Cases:
    int count -> size
    1:4:int com.real.Inlined.sum(int):70:71 -> recurse
    1:4:int total(int):20 -> recurse
    5:6:int other(long):30:31 -> recurse
    1:1:double com.real.Moved.root(long,boolean):9:9 -> wide
      # {"id":"com.android.tools.r8.residualsignature","signature":"(J)D"}
    void start(java.lang.String[]) -> main
com.real.Text -> java.lang.StringBuilder:
com.real.Base -> shop.Cases$Parent:
    void <init>(com.real.Text) -> <init>
""".replace("\n", "\r\n"))
        self.lagmap("instrument", "classes", "-o", "traced", "--mapping", "mapping.txt",
                    "--include", "com.real.")
        names = set(self.names("methodMapping.txt"))
        self.assertLessEqual({"com.real.Cart total (I)I", "com.real.Moved root (JZ)D",
                              "com.real.Cart start ([Ljava.lang.String;)V",
                              "com.real.Cart thrower ()I",
                              "com.real.Base <init> (Lcom.real.Text;)V"}, names)
        self.assertNotIn("shop.", "".join(names))

    def test_the_android_target_names_sections_within_the_limit(self):
        self.write("mapping.txt", f"{'long.' * 40}Cart -> shop.Cases:\n")
        flags = "--target", "android", "--mapping", "mapping.txt"
        self.lagmap("instrument", "classes", "-o", "one/classes", *flags)
        self.lagmap("instrument", "one/classes", "-o", "two/classes", *flags)
        self.assertEqual(self.files("two"), self.files("one"))
        lines = self.java(["one/classes", FIXTURES], "shop.Cases").stderr.splitlines()
        begins = [line[2:] for line in lines if line.startswith("B ")]
        self.assertEqual(len(begins), lines.count("E"))
        self.assertIn("shop.Cases$Parent.get", begins)
        self.assertIn(f"{'long.' * 40}Cart.recurse"[-127:], begins)

    def test_what_cannot_be_rewritten_stays_with_a_warning(self):
        (self.folder / "odd").mkdir()
        self.java([FIXTURES, ASM], "tools.Oddities", "odd")
        (self.folder / "odd/module-info.class").unlink()
        done = self.lagmap("instrument", self.jar("odd.jar", self.files("odd")), "-o", "out.jar")
        for warning in ("Subroutine.class: odd(Z)V: left unchanged, since it uses JSR",
                        "Huge.class: odd(Z)V: left unchanged, since probes would take it past",
                        "TwoChains.class: <init>(Z)V: left unchanged"):
            self.assertIn(warning, done.stderr)
        *names, _ = self.names("methodMapping.txt")
        self.assertEqual([name for name in names if "plain" not in name],
                         ["FarJump odd (Z)V", "Spaced adds (one) ü?item (Z)V"])
        self.assertEqual(len(self.lines("ignoreMethodMapping.txt")), 4)
        self.assertEqual(self.java(["out.jar", FIXTURES], "tools.Verify", "out.jar").stdout, "5\n")

    def test_damaged_classes_pass_through_and_new_versions_are_rewritten(self):
        good = self.files("classes")["shop/Cases$Parent.class"]
        damaged = {f"cut{size}.class": good[:size] for size in range(0, len(good) - 40, 29)}
        rng, mutants = random.Random(4), {}
        for number in range(1500):
            mutant = bytearray(good)
            mutant[rng.randrange(len(good))] = rng.choice([0, 1, 0x7f, 0xff, rng.randrange(256)])
            mutants[f"mutant{number}.class"] = mutant
        future = good[:6] + bytes([0, 69]) + good[8:]
        self.jar("in.jar", damaged | mutants | {"future.class": future})
        done = self.lagmap("instrument", "in.jar", "-o", "out.jar")
        self.assertIn("in.jar!/cut0.class: left unchanged, since it is not a class", done.stderr)
        self.assertIn("in.jar!/cut29.class: left unchanged, since the class file is", done.stderr)
        self.assertRegex(done.stderr, r"\d+ more were left unchanged")
        entries = self.entries("out.jar")
        self.assertEqual({name: entries[name] for name in damaged}, damaged)
        self.assertEqual(entries["future.class"][:8], future[:8])
        self.assertIn(b"lagmap/Trace", entries["future.class"])
        self.lagmap("instrument", "out.jar", "-o", "again.jar", "--base-map", "methodMapping.txt")

    def test_outputs_are_as_private_as_the_input_and_spare_the_mapping(self):
        (self.folder / self.jar("own.jar", self.files("classes"))).chmod(0o600)
        self.lagmap("instrument", "own.jar", "-o", "new/own.jar")
        for name in "own.jar", "methodMapping.txt":
            self.assertEqual((self.folder / "new" / name).stat().st_mode & 0o077, 0)
        mapping = self.write("mapping.txt", "a.B -> c:\n")
        self.lagmap("instrument", "own.jar", "--mapping", mapping, "-o", mapping, status=2)
        self.assertEqual((self.folder / mapping).read_text(), "a.B -> c:\n")

    def test_a_refusal_changes_nothing(self):
        good = (self.folder / self.jar("app.jar", self.files("classes") | {"z": b"resource"},
                                       zipfile.ZIP_STORED)).read_bytes()
        self.write("cut.jar", good[:-30])
        self.write("flipped.jar", good.replace(b"resource", b"resourcE"))
        self.write("out.jar", "earlier")
        self.write("src/A.java", "class A {}")
        (self.folder / "link").symlink_to("classes")
        before = self.files(".")
        for words, status, message in (
                ("cut.jar -o out.jar", 3, "cut.jar: not a jar, or a damaged one"),
                ("flipped.jar -o new/dir/x.jar", 3, "flipped.jar!/z: cannot read: the jar is dam"),
                ("absent.jar -o out.jar", 3, "absent.jar: cannot read: no such file"),
                ("src -o new", 3, "src: holds no class file"),
                ("app.jar -o out.jar --base-map src/A.java", 3, "A.java:1: 'class A {}' is not"),
                ("app.jar -o out.jar --mapping src/A.java", 3, "A.java: no line is like"),
                ("app.jar -o .", 2, "over, inside or around the input app.jar"),
                ("classes -o link/traced", 2, "over, inside or around the input classes"),
                ("app.jar -o out.jar/x.jar", 2, "out.jar is not a directory"),
                ("app.jar -o out.jar --target ios", 2, "takes lagmap or android"),
                ("app.jar", 2, "needs -o OUTPUT")):
            with self.subTest(words):
                self.assertIn(message, self.lagmap("instrument", *words.split(),
                                                   status=status).stderr)
                self.assertEqual(self.files("."), before)
                self.assertFalse((self.folder / "new").exists())

    def test_without_java_it_says_what_to_install(self):
        done = self.lagmap("instrument", "classes", "-o", "out", status=2,
                           env={"JAVA_HOME": str(self.folder)})
        self.assertIn("needs Java 17 or later", done.stderr)
        alone = shutil.copy(LAGMAP, self.folder)
        done = subprocess.run([alone, "instrument", "classes", "-o", "out"], cwd=self.folder,
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("lagmap is built without Java", done.stderr)
