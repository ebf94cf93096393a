"""python -m lagmap.fleet gives the one-machine run's result, on real Dask and a real S3 server."""
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from support.case import Case
from support.cluster import SCHEDULER, STORAGE, Cluster, listens, until
from support.fleets import session
from support.schedules import APP, Schedule

import distributed
import lagmap
import pyarrow.parquet
import s3fs
from lagmap.fleet import _options

PROGRAM = Path(lagmap.__file__).with_name("lagmap")
DRIVER = [sys.executable, "-m", "lagmap.fleet"]
S3_FLAGS = [f"--storage-option={key}={value}" for key, value in STORAGE.items()]
# The traces of a batch take long enough for a worker to be caught among them.
SLOW_SQL = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100000) "
            "SELECT (SELECT max(i) FROM n) AS n, max(dur) AS dur FROM slice")


class DriverCase(Case):
    def fill(self, count):
        """Two builds, of which the second stalls in every third trace."""
        return [self.write(f"up/{build}/{number}.trace",
                           session(build * 1000 + number, 80 * (build == 42 and number % 3 == 0)))
                for build in (41, 42) for number in range(count // 2)]

    def start(self, *words):
        process = subprocess.Popen([*DRIVER, *words], cwd=self.folder, text=True,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0):
        printed, self.said = process.communicate(timeout=240)
        self.assertEqual(process.returncode, status, self.said)
        self.assertNotIn("Traceback", self.said)
        return printed

    def drive(self, *words, status=0):
        return self.finish(self.start(*words), status)

    def alone(self, *words):
        return self.run_tool(PROGRAM, "fleet", *words, "--out", "alone").stdout

    def stored(self, sql, out="out"):
        with closing(sqlite3.connect(self.folder / out / "fleet.db")) as store:
            return store.execute(sql).fetchall()

    def parquet(self, view):
        table = pyarrow.parquet.read_table(self.folder / f"out/fleet-{view}.parquet")
        return [tuple(row.values()) for row in table.to_pylist()]


class Local(DriverCase):
    def test_it_equals_one_machine_and_reads_only_what_is_new(self):
        names = self.fill(24)
        self.write("up/41/bad", "no trace")
        self.write("up/41/[odd] name.trace", session(7))
        self.write("up/.hidden/a.trace", session(8))
        self.write("up/42/report.json", "{}")
        self.write("up/arms.csv", "trace,arm\n" + "".join(f"{n},{n[3:5]}\n" for n in names))
        self.write("up/prices.csv", "item,price\ntea,2\n")
        self.write("lagmap.yml", "project:\n  process: app\n")
        (self.folder / "up/latest").symlink_to("42")
        words = "./up/", "--by", "arm", "--json"
        printed = self.drive(*words, "--out", "out")
        self.assertEqual(printed, self.alone(*words))
        self.assertEqual([json.loads(printed)[key] for key in ("traces", "failed_count")], [25, 1])
        for view in "trace", "failed", "cause", "long_row":
            self.assertCountEqual(self.parquet(view), self.stored(f"SELECT * FROM {view}"))
        self.assertIn("db-#", {row[2] for row in self.parquet("cause")})

        (self.folder / names[0]).unlink()
        self.write(names[1], session(5, 300))
        os.utime(self.folder / names[1], (1, 1))
        self.assertEqual(self.drive(*words, "--out", "out"), self.alone(*words))
        self.assertIn("24 of 26 traces were read by an earlier run", self.said)

    def test_sql_over_a_glob_and_a_list(self):
        names = self.fill(6)
        (self.folder / names[0]).chmod(0o600)
        self.write("q.sql", "SELECT count(*) AS n, iif(count(*) = 9, 'more', 0.5) AS x FROM slice")
        self.write("list", f"\ufeff{names[-1]}\r\nabsent\r\n")
        words = "up/41/*.trace", "up/**/0.trace", "--list", "list", "--sql", "q.sql", "--json"
        self.assertEqual(self.drive(*words, "--out", "out", "-j1"), self.alone(*words))
        self.assertEqual(self.parquet("result"),
                         [(name, 7, "0.5") for name in names[:3]]
                         + [(names[3], 9, "more"), (names[5], 7, "0.5")])
        self.assertEqual([name for name, _ in self.parquet("failed")], ["absent"])
        for name in "fleet.db", "fleet-result.parquet":
            self.assertEqual((self.folder / "out" / name).stat().st_mode & 0o077, 0)

    def test_mistakes_are_named_before_any_work(self):
        self.fill(2)
        self.drive("up", "--before", "41", status=2)
        self.assertIn("--before needs --after", self.said)
        self.assertFalse((self.folder / ".lagmap").exists())

    def test_every_flag_of_the_program_has_its_place(self):
        flags = re.findall(r"(?m)^ +(?:-\w, )?--([\w-]+)( [^ ])?", self.alone("--help"))
        own = {"list", "jobs", "out", "db", "shard", "merge", "help"}
        self.assertEqual({flag: not value for flag, value in flags if flag not in own},
                         {flag: flag in _options.SWITCHES
                          for flag in _options.FOR_READING + _options.FOR_SUMMARY})


class Remote(DriverCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.cluster = Cluster(folder.name)
        cls.addClassCleanup(cls.cluster.stop)
        cls.cluster.start_s3()
        cls.cluster.start_scheduler()
        until(lambda: listens(8786), "the scheduler")
        cls.client = distributed.Client(SCHEDULER)
        cls.addClassCleanup(cls.client.close)
        cls.s3 = s3fs.S3FileSystem(**STORAGE)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=self.cluster.unshared))
        for name in "first", "second":
            if name not in self.cluster.workers or self.cluster.workers[name].poll() is not None:
                self.cluster.start_worker(name)
        self.client.wait_for_workers(2, timeout=240)
        until(lambda: listens(8333), "the S3 server")

    def upload(self, bucket, names):
        """Returns the flags with which one machine reads the same files under the same names."""
        self.s3.mkdir(bucket)
        self.s3.pipe({f"{bucket}/{name}": (self.folder / name).read_bytes() for name in names})
        self.write("list", "".join(f"{name}\ts3://{bucket}/{name}\t1\t1\n" for name in names))
        return "--list", "list"

    def catch_at_work(self, name):
        """Stops the worker at a moment when it has finished a batch and is inside another."""
        worker, seen = self.cluster.workers[name], set()

        def is_caught():
            worker.send_signal(signal.SIGSTOP)
            now = set((self.cluster.folder / name).glob("*/worker-*/tmp*"))
            seen.update(now)
            if now and len(seen) > 1:
                return True
            worker.send_signal(signal.SIGCONT)

        until(is_caught, f"the {name} worker's second batch")
        return worker

    def test_a_worker_is_killed_midway(self):
        listed = self.upload("killed", self.fill(200) + [self.write("up/41/bad", "no trace")])
        self.write("lagmap.yml", "project:\n  process: app\n  mapping: app.txt\n")
        self.write("app.txt", "com.example.App -> a:\n")
        words = "--by", "path:-2", "--json"
        driver = self.start("s3://killed/up", *S3_FLAGS, "--scheduler", SCHEDULER, "--batch", "8",
                            "--out", "out", *words)
        worker = self.catch_at_work("first")
        self.assertIsNone(driver.poll())
        worker.kill()
        worker.wait()
        printed = self.finish(driver)
        self.assertEqual(len(self.client.nthreads()), 1)
        self.assertEqual(printed, self.alone(*listed, *words))
        result = json.loads(printed)
        self.assertEqual((result["traces"], result["failed"][0]["trace"]),
                         (200, "s3://killed/up/41/bad"))
        self.assertEqual((result["causes"][0]["thread"], result["causes"][0]["traces"]),
                         ("db-#", 34))
        self.assertCountEqual(self.parquet("long_row"),
                              self.stored("SELECT * FROM long_row", "alone"))
        addresses = re.findall(r"(?m)^LISTEN +\d+ +\d+ +(\S+):\d+",
                               self.run_tool("ss", "-ltn").stdout)
        self.assertEqual(set(addresses), {"127.0.0.1"})

    def test_a_killed_run_resumes_and_a_lost_file_is_named(self):
        names = self.fill(40)
        listed = self.upload("resumed", names)
        self.s3.pipe("resumed/up/arms.csv", b"trace,arm\n0.trace,zero\n")
        self.write("arms.csv", "trace,arm\n0.trace,zero\n")
        asked = "--sql", self.write("slow.sql", SLOW_SQL), "--by", "arm", "--format", "csv"
        words = ("s3://resumed/up/", "s3://resumed/gone", *S3_FLAGS, "--scheduler", SCHEDULER,
                 "--batch", "2", "--out", "out", *asked)
        driver = self.start(*words)
        workers = [self.catch_at_work(name) for name in ("first", "second")]
        workers[0].send_signal(signal.SIGCONT)
        until(lambda: (self.folder / "out/fleet.db").exists()
              and self.stored("SELECT * FROM trace"), "the first rows")
        driver.kill()
        driver.communicate()
        workers[1].send_signal(signal.SIGCONT)
        self.assertEqual(self.drive(*words), self.alone(*listed, *asked, "--csv", "arms.csv"))
        self.assertRegex(self.said, r"[1-3]?\d of 41 traces were read by an earlier run")
        self.assertIn("s3://resumed/gone: cannot fetch: FileNotFoundError", self.said)

    def test_workers_get_detectors_and_method_maps(self):
        trace = Schedule().on(0, APP, 1, 60).slice(2, 50, APP, "#7")
        listed = self.upload("own", [self.write("up/a.trace", trace),
                                     self.write("up/methodMapping.txt", "7,1,a.Feed load ()V\n")])
        self.write(".lagmap/detectors/own.sql", "-- name: own\n-- title: All\n-- needs: slices\n"
                   "SELECT name AS location, 1 AS count, 50 AS total_ms, 50 AS max_ms "
                   "FROM window_slice")
        printed = self.drive("s3://own/up", *S3_FLAGS, "--scheduler", SCHEDULER, "--findings",
                             "--json")
        self.assertEqual(printed, self.alone(*listed, "--findings", "--json"))
        self.assertRegex(str([row for row in json.loads(printed)["findings"]
                              if row["detector"] == "own"]), "Feed.load")

    def test_a_store_that_refuses_is_no_empty_fleet(self):
        self.upload("closed", self.fill(2))
        self.drive("s3://closed/up", *S3_FLAGS, "--storage-option=secret=wrong", status=3)
        self.assertIn("s3://closed/up: cannot list: ", self.said)
