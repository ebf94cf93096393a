"""A capture through forks, execs, deaths, signals, unloading and remote control."""
import os
import re
import signal
import unittest

from support.case import BUILD, ROOT
from support.sdk import DROPPED, SdkCase

PLUGIN = """#include <lagmap/lagmap.h>
void work(void);
void work(void) { LAGMAP_SCOPE_STATIC("plug-in", "unloaded"); }
"""
HOST = """#include <dlfcn.h>
#include <pthread.h>
static void *use(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void (*work)(void);
    *(void **)&work = dlsym(plugin, "work");
    work();
    dlclose(plugin);
    return 0;
}
int main(void)
{
    pthread_t thread;
    return pthread_create(&thread, 0, use, "./plugin.so") || pthread_join(thread, 0);
}
"""


class Lives(SdkCase):
    def files(self):
        """The slices of each file. In its name, a pid is P."""
        return sorted((re.sub(r"\d\d+", "P", path.name), self.names(path))
                      for path in self.folder.glob("*.pftrace"))

    def test_each_child_that_records_has_a_file_of_its_own(self):
        self.play("lives", "forks", variant="", LAGMAP_OUTPUT="%p.pftrace")
        self.assertEqual(self.files(), [("P.pftrace", [name])
                                        for name in ("child", "executed", "parent")])
        joined = b"".join(path.read_bytes() for path in self.folder.iterdir())
        self.assertEqual(self.query(self.write("joined", joined), """SELECT count(DISTINCT upid)
            FROM slice JOIN thread_track AS t ON t.id = track_id JOIN thread USING (utid)
            WHERE dur >= 0"""), [(3,)])
        self.assertEqual(self.faults("joined"), {})

    def test_children_never_write_to_their_parents_file(self):
        for flight in "01":
            self.play("lives", "forks", variant="", LAGMAP_OUTPUT="a.pftrace", LAGMAP_FLIGHT=flight)
            self.assertEqual(self.files(), [("a.1.pftrace", ["executed"]),
                                            ("a.P.pftrace", ["child"]), ("a.pftrace", ["parent"])])
            next(self.folder.glob("a.[0-9][0-9]*")).unlink()

    def test_an_exec_keeps_the_earlier_file(self):
        self.play("lives", "execs", LAGMAP_OUTPUT="%p.pftrace")
        self.assertEqual(self.files(), [("P.1.pftrace", ["executed"]), ("P.pftrace", ["launcher"])])

    def test_a_killed_process_leaves_its_events_and_a_warning(self):
        for name, stat in (("a.pftrace", "traced_flushes_failed"),
                           ("a.txt", "ftrace_cpu_has_data_loss")):
            self.play("lives", "dies", LAGMAP_OUTPUT=name, status=-signal.SIGKILL)
            self.assertEqual(self.names(name), ["last words"])
            self.assertEqual(self.losses(self.folder / name), {stat: 1})

    def test_a_pipe_gets_a_plain_stream(self):
        done = self.play("lives", "execs", LAGMAP_OUTPUT="/dev/stdout")
        self.assertEqual(self.names(self.write("piped", done.stdout)), ["launcher", "executed"])
        self.assertEqual(self.faults("piped"), {})

    def test_descriptors_that_the_program_closed_are_left_alone(self):
        done = self.play("lives", "closes-everything", complains=True, LAGMAP_OUTPUT="a.txt",
                         LAGMAP_CONTROL="1")
        self.assertRegex(done.stderr, r"a.txt: cannot write: the program closed the file\n\Z")
        self.assertEqual((self.folder / "own").read_bytes(), b"")

    def test_the_process_ends_with_its_own_last_thread(self):
        self.play("lives", "main-leaves", variant="", LAGMAP_OUTPUT="a.txt", LAGMAP_CONTROL="1")
        self.assertEqual((self.names("a.txt"), self.faults("a.txt")), (["alone"], {}))

    def test_exited_threads_keep_their_events(self):
        for mode, variant in (("stream", "checked"), ("flight", "checked"), ("stream", "tsan")):
            self.play("lives", "short-threads", "a.pftrace", mode, 0, variant=variant)
            self.assertEqual(self.query("a.pftrace", "SELECT name FROM slice WHERE dur > 0"),
                             [(str(i),) for i in range(100)])
            self.assertEqual(self.faults("a.pftrace"), {})

    def test_past_the_cap_the_oldest_exited_threads_go_and_that_shows(self):
        page_kb = os.sysconf("SC_PAGESIZE") // 1024
        self.play("lives", "short-threads", "a.pftrace", "flight", 10 * page_kb)
        self.assertEqual(self.names("a.pftrace"), [str(i) for i in range(90, 100)])
        self.assertEqual(self.faults("a.pftrace"), {"traced_buf_chunks_overwritten": 90})

    def test_an_event_that_interrupts_another_is_dropped_and_counted(self):
        begun = int(self.play("lives", "signals", variant="", LAGMAP_OUTPUT="a.pftrace").stdout)
        (written, unfinished), = self.query("a.pftrace", "SELECT count(*), sum(dur < 0) FROM slice")
        self.assertEqual(unfinished, 0)
        self.assertEqual(self.faults("a.pftrace"), {DROPPED: 2 * (begun - written)})

    def test_no_system_call_after_the_first_event(self):
        for flight in "01":
            env = {"LAGMAP_OUTPUT": "a.pftrace", "LAGMAP_RING_KB": "32", "LAGMAP_FLIGHT": flight}
            self.assertEqual(self.play("lives", "confined", variant="", **env).stdout, "survived\n")
        self.assertEqual(self.play("lives", "confined", "planted", variant="", **env).stdout,
                         "killed\n")

    def test_a_plug_in_may_be_unloaded(self):
        host = self.compile("host.c", HOST, "-pthread")
        for library in ([BUILD / "liblagmap.a"], [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-llagmap"]):
            self.compile("plugin.c", PLUGIN, "-shared", "-fPIC", *library, output="plugin.so")
            self.execute(host, LAGMAP_OUTPUT="a.pftrace", LAGMAP_FLIGHT="1", LAGMAP_CONTROL="1")
            self.assertEqual(self.query("a.pftrace", "SELECT category, name FROM slice"),
                             [("plug-in", "unloaded")])

    def test_the_gallery_records_itself(self):
        self.execute("gcc", "-D_GNU_SOURCE", "-O2", f"-I{ROOT}/include",
                     ROOT / "examples/gallery.c", BUILD / "liblagmap.a", "-o", "gallery")
        self.execute("./gallery", LAGMAP_OUTPUT="a.pftrace")
        sql = "SELECT name, depth, count(*) FROM slice GROUP BY 1, 2"
        self.assertEqual(self.query("a.pftrace", sql),
                         self.query(ROOT / "examples/gallery.trace.gz",
                                    sql.replace("GROUP", "WHERE category IS NULL GROUP")))


class Remote(SdkCase):
    def test_start_dump_and_stop_from_outside(self):
        for variant in ("checked", "tsan"):
            self.play("remote", "conversation", variant=variant, LAGMAP_CONTROL="1")
            self.assertEqual(self.query("stream", "SELECT category, name FROM slice"),
                             [("dsp", "streamed")])
            for name in ("dump", "flight"):
                self.assertEqual((self.names(name), self.faults(name)), (["flown"] * 2, {}))
            self.assertRegex((self.folder / "dump").read_text(), "^# tracer")

    def test_a_message_that_is_no_request(self):
        self.play("remote", "strangers", LAGMAP_CONTROL="1")

    @unittest.skipIf(os.geteuid(), "only root can become another user")
    def test_another_user_is_refused(self):
        self.play("remote", "other-user", variant="", LAGMAP_CONTROL="1")

    def test_nothing_listens_unless_asked(self):
        self.play("remote", "unasked")
        self.play("remote", "unasked", LAGMAP_CONTROL="0")
