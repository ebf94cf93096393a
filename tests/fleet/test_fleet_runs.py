"""How a fleet is read: its list, its file, shards, interruptions, failures and queries."""
import contextlib
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import time
import zipfile

from support.case import LAGMAP, SANITIZERS
from support.fleets import FleetCase, brief, session
from support.schedules import APP, HOG, Schedule

# It never ends on a trace with a stall.
ENDLESS = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n
             WHERE i < (SELECT iif(count(*), 1e18, 1) FROM slice WHERE name GLOB 'migrate*'))
             SELECT count(*) AS n FROM n"""


class Runs(FleetCase):
    def stored(self, sql, path=".lagmap/out/fleet.db"):
        with contextlib.closing(sqlite3.connect(self.folder / path)) as db, db:
            return db.execute(sql).fetchall()

    def names(self, *words, **how):
        self.fleet(*words, **how)
        return [name for name, in self.stored("SELECT name FROM trace ORDER BY 1")]

    def test_folders_globs_lists_and_archives(self):
        for name in "a/1.t", "a/b/2.t", "a/b/3.x", "c/4.t", "a/.hidden":
            self.write(name, session(1))
        for name in "a/mapping.txt", "a/about.csv", "a/README.md":
            self.write(name, "no trace")
        (self.folder / "a/latest").symlink_to("b")
        self.assertEqual(self.names("./a/", "a/b"), ["a/1.t", "a/b/2.t", "a/b/3.x"])
        self.assertEqual(self.stored("SELECT * FROM failed"), [])
        self.assertEqual(self.names("*/*.t"), ["a/1.t", "c/4.t"])
        self.assertEqual(self.names("**/*.t"), ["a/1.t", "a/b/2.t", "c/4.t"])
        self.assertEqual(self.names("--list", "-", stdin=b"\xef\xbb\xbfc\r\n\r\na/1.t\r\n"),
                         ["a/1.t", "c/4.t"])
        with zipfile.ZipFile(self.folder / "runs.zip", "w") as archive:
            for seed in 1, 2:
                archive.writestr(f"{seed}.txt", bytes(session(seed)))
        for _ in range(2):
            self.assertEqual(self.names("runs.zip"), ["runs.zip/1.txt", "runs.zip/2.txt"])
        self.assertIn("no trace", self.lagmap("fleet", "*.none", status=3).stderr)

    def test_a_star_after_two_keeps_to_one_name(self):
        for name in "runs/run1.t", "runs/scroll.t", "runs/run2/scroll.t", "runs/x/y/run3.t":
            self.write(f"up/{name}", session(1))
        for pattern in "up/runs/**/run*.t", "**/run*.t":
            self.assertEqual(self.names(pattern), ["up/runs/run1.t", "up/runs/x/y/run3.t"])
        self.assertEqual(self.names("up/**/run2"), ["up/runs/run2/scroll.t"])
        self.assertEqual(len(self.names("up/**")), 4)

    def test_a_method_map_that_is_older_than_its_traces_has_them_read_again(self):
        self.write("all/a", Schedule().on(0, APP, 1, 60).slice(2, 50, APP, "#7"))
        self.fleet("all")
        self.write("all/methodMapping.txt", "7,1,a.Feed load ()V\n")
        os.utime(self.folder / "all/methodMapping.txt", (1, 1))
        self.assertIn("Feed", self.fleet("all")["causes"][0]["section"])

    def test_new_symbols_have_the_traces_read_again(self):
        self.fill("all", [100])
        for name, content, is_reused in (("notes", "a", False), ("notes", "ab", True),
                                         ("x/lib.so", "\x7fELF1", False),
                                         ("x/lib.so", "\x7fELF1", True),
                                         ("x/lib.so", "\x7fELF2", False),
                                         ("kallsyms", "0 A a\n" * 999 + "1 T f", False),
                                         ("kallsyms", "0 A a\n" * 999 + "2 T f", False),
                                         ("perf-7.map", "1 1 f", False)):
            self.write(name, content)
            self.fleet("all", "--symbols", ".")
            self.assertEqual("already" in self.done.stderr, is_reused, name)

    def test_a_second_run_reads_only_what_is_new_or_changed(self):
        self.fill("all", [100, 200, 300], noise=0)
        self.fleet("all")
        self.lagmap("fleet", "all", "--sql", "SELECT 1")
        first = self.folder / "all/0.trace"
        before = first.stat()
        first.write_bytes(b"x" * before.st_size)
        os.utime(first, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.write("all/1.trace", session(1, 1000, noise=0))
        self.write("all/new.trace", session(5, 50, noise=0))
        (self.folder / "all/2.trace").unlink()
        self.assertEqual(brief(self.fleet("all")["causes"][0])[3:], (3, 1150))
        self.assertIn("reading 2", self.done.stderr)
        self.assertEqual(self.stored("SELECT trace, ms FROM cause WHERE thread = 'db-#' "
                                     "ORDER BY ms"),
                         [("all/new.trace", 50), ("all/0.trace", 100), ("all/1.trace", 1000)])
        self.assertEqual(self.fleet("all", "--process", "app")["failed_count"], 1)

    def test_shards_merge_in_any_order_to_the_one_answer(self):
        self.fill("all/a", [0, 90, 0, 70.5] * 6, noise=0.8)
        self.fill("all/b", [0, 0, 33.3] * 6, seed=50, noise=0.8)
        self.write("all/bad", "junk")
        whole = self.fleet("all", "--by", "folder", "-j", 1)
        for number in 1, 2, 3:
            self.lagmap("fleet", "all", "--shard", f"{number}/3", "--db", f"parts/{number}.db")
            self.assertLess(len(self.stored("SELECT * FROM trace", f"parts/{number}.db")), 30)
        shutil.rmtree(self.folder / "all")
        for order in "123", "312", "2231":
            parts = [f"parts/{number}.db" for number in order]
            self.assertEqual(self.fleet(*parts, "--by", "folder", "-o", order), whole)
        words = "fleet", "parts/1.db", "parts/2.db", "--db", "two.db"
        self.assertEqual(self.lagmap(*words, "--shard", "1/1").stdout, "")
        self.lagmap(*words, "--shard", "1/2", status=2)
        self.assertEqual(self.fleet("parts/3.db", "two.db", "--db=two.db", "--by=folder"), whole)
        (self.folder / "parts/2.db").unlink()
        self.assertEqual(self.fleet("--merge", "parts")["warnings"][0]["text"],
                         "1 of 3 shards are missing, such as 2/3")

    def test_a_merge_goes_by_the_settings_of_its_shards(self):
        for thread in APP, HOG:
            self.write(f"all/{thread.pid}",
                       Schedule().on(0, thread, 1, 60).slice(2, 50, thread, "x"))
        whole = self.fleet("all", "--process", "[ah]*", "--db", "part.db")
        self.assertEqual(len(whole["processes"]), 2)
        self.assertEqual(self.fleet("part.db"), whole)
        self.write("lagmap.yml", "project:\n  package: com.example\n")
        self.fleet("all", "--process", "[ah]*", "--db", "other.db")
        self.assertIn("another package",
                      self.lagmap("fleet", "part.db", "other.db", status=2).stderr)

    def test_a_shard_that_was_killed_while_listing_costs_no_other(self):
        self.fill("all", [100])
        self.lagmap("fleet", "all", "--shard", "1/1", "--db", "parts/b.db")
        for name in "ac":
            self.write(f"parts/{name}.db", "")
        found = self.fleet("--merge", "parts")
        self.assertEqual((found["traces"], [each["id"] for each in found["warnings"]]),
                         (1, ["missing_shards"] * 2))
        self.lagmap("fleet", "parts/a.db", status=3)

    def test_tables_among_the_shards_need_not_have_the_column(self):
        self.fill("all/x", [100])
        self.lagmap("fleet", "all", "--db", "part.db")
        tables = self.write("a.csv", "trace,arm\n0,left\n"), self.write("b.csv", "n,m\n1,2\n")
        for by, group in ("arm", "left"), ("folder", "x"):
            done = self.lagmap("fleet", "--merge", "part.db", "--json", "--by", by, "--", *tables)
            self.assertEqual(json.loads(done.stdout)["groups"][0]["name"], group)

    def test_a_fetched_table_keeps_to_the_folder_of_its_url(self):
        self.write("t", session(1))
        self.write("list", "t\ts3://up/a/0\t5\t7\nt\ts3://up/b/0\t5\t7\n")
        self.lagmap("fleet", "--list=list", "--db=part.db")
        self.write("tmp/s3:/up/a/about.csv", "trace,arm\n0,left\n")
        found = self.fleet("--merge", "part.db", "tmp/s3://up/a/about.csv", "--by=arm")
        self.assertEqual([group["name"] for group in found["groups"]], ["(unknown)", "left"])

    def test_a_group_may_have_no_cause(self):
        self.fill("all/slow", [100], noise=0)
        self.fill("all/quick", [0], noise=0)
        self.assertRegex(self.lagmap("fleet", "all", "--by", "folder", "--html").stdout,
                         r"quick +1 +0 ")

    def test_a_fetched_file_goes_by_its_own_name(self):
        self.fill("all", [100, 0])
        self.write("all/bad", "junk")
        whole, lines = self.fleet("all"), ""
        for number, path in enumerate((self.folder / "all").iterdir()):
            path.rename(self.folder / f"tmp{number}")
            lines += f"tmp{number}\tall/{path.name}\t5\t7\n"
        self.lagmap("fleet", "--list", self.write("list", lines), "--shard=1/1", "--db=part.db")
        self.assertEqual(self.fleet("part.db", "-o", "merged"), whole)
        self.lagmap("fleet", "--list", self.write("list", "a\tb\tlarge\t1"), status=3)

    def test_what_cannot_be_merged_is_refused_and_left_alone(self):
        self.fill("all", [100])
        self.lagmap("fleet", "all", "--db", "a.db")
        self.lagmap("fleet", "all", "--db", "b.db", "--process", "app")
        self.assertIn("another process", self.lagmap("fleet", "a.db", "b.db", status=2).stderr)
        self.stored("PRAGMA user_version = 2", "b.db")
        self.stored("CREATE TABLE mine(x)", "mine.db")
        for name, cause in (("b.db", "later lagmap"), ("mine.db", "not a file of"),
                            ("all/0.trace", "not a database")):
            before = (self.folder / name).read_bytes()
            for words in ("--merge", name), ("all", "--db", name):
                self.assertRegex(self.lagmap("fleet", *words, status=3).stderr,
                                 f"{name}: .*{cause}")
            self.assertEqual((self.folder / name).read_bytes(), before)

    def test_bad_traces_cost_no_other(self):
        self.fill("all", [100])
        self.write("all/empty", "")
        os.mkfifo(self.folder / "all/pipe")
        (self.folder / "all/gone").symlink_to("nowhere")
        found = self.fleet("all")
        self.assertEqual((found["traces"], [each["trace"] for each in found["failed"]]),
                         (1, ["all/empty", "all/gone", "all/pipe"]))
        self.assertIn("all/empty: ", self.lagmap("fleet", "all/empty", status=3).stderr)

    def start(self, *words, **how):
        return subprocess.Popen([LAGMAP, "fleet", *words], cwd=self.folder, **how,
                                env=os.environ | SANITIZERS, stdout=subprocess.PIPE,
                                stderr=subprocess.DEVNULL)

    def test_a_hang_and_a_crash_cost_no_other(self):
        self.fill("all", [0, 100, 0, 0])
        words = "all", "--sql", ENDLESS, "-j1"
        hung = self.fleet(*words, "--timeout", 2)
        with self.start(*words, "--json", preexec_fn=lambda: resource.setrlimit(
                resource.RLIMIT_CPU, (1, 1))) as run:
            crashed = json.load(run.stdout)
        for found, cause in (hung, "timed out after 2 s"), (crashed, "crashed its worker"):
            self.assertEqual((len(found["rows"]), found["failed"][0]["trace"]), (3, "all/1.trace"))
            self.assertIn(cause, found["failed"][0]["error"])

    def test_a_run_that_is_killed_resumes(self):
        self.fill("all", [0, 0, 0, 100])
        names = [f"all/{number}.trace" for number in range(4)]
        with self.start(*names, "--sql", ENDLESS, "-j1", "--db", "rows.db") as run:
            deadline = time.time() + 60
            while time.time() < deadline:
                time.sleep(0.2)
                with contextlib.suppress(sqlite3.Error, OSError):
                    shutil.copy(self.folder / "rows.db", self.folder / "seen.db")
                    if len(self.stored("SELECT * FROM trace", "seen.db")) == 3:
                        break
            time.sleep(0.3)
            run.kill()
        self.assertEqual(self.fleet("rows.db")["failed"],
                         [{"trace": "all/3.trace", "error": "not read yet"}])
        self.write("all/3.trace", session(3))
        self.assertEqual(self.fleet("all", "--sql", ENDLESS, "--db", "rows.db")["traces"], 4)
        self.assertIn("3 of the traces are in rows.db already; reading 1", self.done.stderr)

    def test_private_traces_give_private_results(self):
        self.fill("all/deep", [100])
        (self.folder / "all/deep/0.trace").chmod(0o600)
        self.lagmap("fleet", "all", "--html", "-o", "out")
        self.assertEqual({path.name: path.stat().st_mode & 0o77
                          for path in (self.folder / "out").iterdir()},
                         {f"fleet.{kind}": 0 for kind in ("db", "json", "md", "html")})

    def test_a_batch_on_which_the_query_always_fails_costs_no_other(self):
        self.fill("bad", [100] * 21)
        self.fill("good", [0])
        sql = "SELECT json(coalesce(max(name), 1)) AS n FROM slice WHERE name GLOB 'migrate*'"
        for name in "bad", "good":
            self.lagmap("fleet", name, "--sql", sql, "--shard=1/1", f"--db={name}.db")
        self.lagmap("fleet", "bad.db", "--shard=1/1", "--db=all.db")
        found = self.fleet("all.db", "good.db")
        self.assertEqual((len(found["rows"]), found["failed_count"]), (1, 21))
        for words in ["all.db"], ["bad", "--sql", sql]:
            self.assertIn("malformed JSON", self.lagmap("fleet", *words, status=2).stderr)

    def test_a_query_gathers_its_rows_with_their_trace(self):
        self.fill("all/x", [100, 0, 200.5], noise=0)
        self.write("q.sql", "SELECT dur / 1e6 AS ms, NULL AS 'a\"b', x'00ff' AS trace, '' AS ms "
                            "FROM slice WHERE dur > 5e7 ORDER BY ts")
        rows = json.loads(self.lagmap("fleet", "all", "--sql", "q.sql", "--format=json").stdout)
        self.assertEqual(rows, [{"trace": f"all/x/{number}.trace", "ms": ms, 'a"b': None,
                                 "trace:1": "00FF", "ms:1": ""}
                                for number, ms in ((0, 110), (0, 102), (2, 210.5), (2, 202.5))])
        self.assertEqual(self.stored("SELECT sum(ms) FROM result"), [(625,)])
        self.assertEqual(self.fleet(".lagmap/out/fleet.db", "--by", "folder")["rows"],
                         [{"folder": "x"} | row for row in rows])
        done = self.lagmap("fleet", "all", "--sql", "SELECT ts FROM slice WHERE 0", "--format=csv")
        self.assertEqual(done.stdout, "trace,ts\r\n")
        for jobs in 1, 2:
            done = self.lagmap("fleet", "all", "--sql=SELECT no FROM slice", "-j", jobs, status=2)
            self.assertEqual(done.stderr.count("no such column"), 1)
