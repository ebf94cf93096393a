"""lagmap collect, against the stand-in for adb in adb.py."""
import json
import os
import re
import signal
import subprocess
import sys
import zipfile

from support.case import LAGMAP, ROOT, Case
from support.protobuf import packets

PACKAGE = "com.example.app"
TRACES = ".lagmap/traces"


class Collect(Case):
    def setUp(self):
        super().setUp()
        self.write("bin/adb",
                   f'#!/bin/sh\nexec {sys.executable} -BS {ROOT}/tests/record/adb.py "$@"')
        (self.folder / "bin/adb").chmod(0o755)
        self.phone = self.folder / "phone"
        (self.phone / "files").mkdir(parents=True)
        self.env = {"PATH": f"{self.folder}/bin:/usr/bin:/bin", "PHONE": str(self.phone),
                    "ANDROID_SERIAL": "", "GRADLE_USER_HOME": str(self.folder / "cache")}
        self.configure()

    def configure(self, package=PACKAGE, **runner):
        if runner.get("mode") != "gradle":
            runner = {"duration_ms": 1, "iterations": 1} | runner
        self.write("lagmap.yml", json.dumps({"project": {"package": package},
                                             "scenario": {"name": "cold"}, "runner": runner}))

    def collect(self, *flags, status=0, **phone):
        for path in self.phone.iterdir():
            if path.is_file():
                path.unlink()
        self.write("phone/phone.json", json.dumps(phone))
        return self.lagmap("collect", *flags, status=status, env=self.env)

    def asked(self):
        return [line.split(" ", 1)[1].removeprefix("shell ")
                for line in (self.phone / "log").read_text().splitlines()]

    def config(self):
        return (self.phone / "config").read_text()

    def traces(self):
        return sorted(re.sub(r"\d{8}-\d{6}", "DATE", str(path.relative_to(self.folder / TRACES)))
                      for path in (self.folder / TRACES).rglob("*") if path.is_file())

    def assert_phone_is_clean(self):
        self.assertEqual(list((self.phone / "files").iterdir()), [])

    def test_a_launch_takes_its_steps_in_order(self):
        done = self.collect(lingers=[True], flushes=[True])
        self.assertEqual([line.split()[0] for line in self.asked()], [
            "getprop", "pm", "cmd", "input", "input", "am", "pidof", "pidof", "perfetto", "am",
            "ls", "ls", "stat", "pull", "rm"])
        self.assertEqual(self.asked()[3:6], ["input keyevent KEYCODE_WAKEUP",
                                             "input keyevent KEYCODE_HOME",
                                             f"am force-stop {PACKAGE}"])
        self.assertTrue(self.asked()[9].endswith(f"-n {PACKAGE}/.Main$Alias"))
        self.assertEqual(done.stdout, f"{TRACES}/cold_iter000.perfetto-trace\tTotalTime: 400 ms\n")
        self.assertNotIn("warning", done.stderr)
        self.assert_phone_is_clean()

    def test_the_recording_follows_the_config(self):
        self.collect()
        for wanted in ["sched/sched_switch", "sched/sched_waking", "task/task_newtask",
                       "task/task_rename", "sched/sched_process_exit", f'atrace_apps: "{PACKAGE}"',
                       '"binder_driver"', "scan_all_processes_on_start: true", "frametimeline",
                       "size_kb: 131072", "power/cpu_frequency", "thermal/", "blocked_reason",
                       "meminfo_period_ms: 1000", f'atrace_apps: "{PACKAGE}:*"']:
            self.assertIn(wanted, self.config())
        self.assertNotIn("linux.perf", self.config())

        self.configure(environment=False, sampling=250, atrace_categories=['a"b'], activity="Main",
                       reset_policy="none")
        self.assertIn("sampling at 250 Hz", self.collect().stderr)
        self.assertNotRegex(self.config(), "thermal|cpu_frequency|meminfo|cmdline|dalvik")
        self.assertRegex(self.config(), r'linux.perf" target_buffer: 1\n.*\n.*frequency: 250')
        self.assertIn(r'atrace_categories: "a\"b"', self.config())
        self.assertNotIn(f"am force-stop {PACKAGE}", self.asked())
        self.assertTrue(any(line.endswith(f"-n {PACKAGE}/.Main") for line in self.asked()))

    def test_the_previous_set_moves_only_once_a_new_trace_exists(self):
        earlier = ["cold_iter000.perfetto-trace", "cold_iter007.perfetto-trace",
                   "cold_start_iter000.perfetto-trace"]
        for name in earlier:
            self.write(f"{TRACES}/{name}", name)
        done = self.collect(status=2, starts=["missing"])
        self.assertIn("Error: Activity class", done.stderr)
        self.assertEqual(self.traces(), earlier)
        self.assertIn("kill -TERM 4321", self.asked())
        self.assert_phone_is_clean()

        done = self.collect("-n", 2, starts=[["COLD", 400], ["WARM", 100]])
        self.assertEqual(self.traces(), [
            "cold-DATE/cold_iter000.perfetto-trace", "cold-DATE/cold_iter007.perfetto-trace",
            "cold_iter000.perfetto-trace", "cold_iter001.perfetto-trace", earlier[2]])
        self.assertIn("not cold, but WARM", done.stderr)
        self.assertIn("from 100 to 400 ms, a spread of 120%", done.stderr)

    def test_it_says_what_is_wrong_with_the_devices(self):
        for devices, flags, message in [
            ({}, [], "no device is connected"),
            ({"A1": "unauthorized"}, [], "A1 is unauthorized: unlock it"),
            ({"A1": "offline"}, [], "A1 is offline"),
            ({"A1": "no permissions (missing udev rules?); see [...]"}, [], "with a udev rule"),
            ({"A1": "device", "B2": "device"}, [], "several devices are connected (A1, B2)"),
            ({"A1": "device", "B2": "offline"}, ["--device", "B2"], "B2 is offline"),
            ({"A1": "device"}, ["--device", "C3"], "no device 'C3' is connected, only A1"),
        ]:
            self.assertIn(message, self.collect(*flags, status=2, devices=devices).stderr)
        self.env["PATH"] = "/nonexistent"
        self.assertIn("platform tools on PATH", self.collect(status=2).stderr)

    def test_the_flag_beats_the_config_and_an_unready_device_is_passed_over(self):
        two = {"A1": "device", "B2": "device"}
        self.configure(package="com.absent", device="B2")
        self.assertIn("not installed on B2", self.collect(status=2, devices=two).stderr)
        self.assertIn("on A1", self.collect("--device", "A1", status=2, devices=two).stderr)
        self.configure(package="com.absent")
        self.assertIn("on B2", self.collect(status=2, devices=two | {"A1": "offline"}).stderr)

    def test_a_device_or_build_that_cannot_be_used_stops_the_set(self):
        for phone, message in [({"level": 28}, "needs Android 10"),
                               ({"launcher": "No activity found"}, "runner.activity"),
                               ({"traced": False}, "Could not connect to the traced socket"),
                               ({"unplugged at": "am"}, "lost touch with A1")]:
            self.assertIn(message, self.collect(status=2, **phone).stderr)
            self.assertEqual(self.traces(), [])

    def test_a_pull_that_is_cut_short_leaves_no_trace(self):
        self.assertIn("couldn't read from device", self.collect(status=2, pulls=["fails"]).stderr)
        self.assertEqual(self.traces(), [])
        done = self.collect("-n", 3, status=2, pulls=["whole", "short"])
        self.assertRegex(done.stderr, "(?s)ends after repeat 1.*cut short after 12 bytes")
        self.assertEqual(self.traces(), ["cold_iter000.perfetto-trace"])
        self.assert_phone_is_clean()

    def test_an_older_perfetto_is_started_without_waiting(self):
        self.collect(level=29)
        self.assertEqual([line.split()[-1] for line in self.asked() if line.startswith("perfetto")],
                         ["--background-wait", "--background"])
        self.assertNotRegex(self.config(), "compact_sched|symbolize_ksyms")
        self.assertEqual(re.findall('atrace_apps: "(.*)"', self.config()), [PACKAGE, f"{PACKAGE}*"])

    def test_an_older_perfetto_that_ends_in_silence_stops_the_set_before_the_launch(self):
        done = self.collect(status=2, level=29, traced=False)
        self.assertIn("persist.traced.enable", done.stderr)
        self.assertFalse(any(line.startswith("am start") for line in self.asked()))
        self.assert_phone_is_clean()

    def test_a_cable_pulled_during_a_command_is_not_that_commands_failure(self):
        for command, printed in ("pm", ""), ("ls", ""), ("perfetto", ""), ("cmd", "priority=0"):
            done = self.collect(status=2, **{"unplugged in": {command: printed}})
            self.assertIn("lost touch with A1", done.stderr)
        self.assertRegex(self.collect(status=2, starts=["throws"]).stderr,
                         "(?s)did not start.*SecurityException")

    def test_a_device_goes_by_any_name_that_adb_takes(self):
        self.configure(package="com.absent")
        wireless = {"10.0.0.2:5555": "device", "10.0.0.22:5555": "device"}
        nameless = {"(no serial number)": "device"}
        for devices, wanted, message in [
            (wireless, "10.0.0.2", "not installed on 10.0.0.2:5555"),
            (wireless, "tcp:10.0.0.22", "not installed on 10.0.0.22:5555"),
            (wireless, "10.0.0.2:1", "no device '10.0.0.2:1'"),
            (nameless | {"B2": "offline"}, None, "its usb: path"),
            (nameless | wireless, "usb:1-4", "not installed on usb:1-4"),
            (nameless, "usb:9", "usb:9 is not ready"),
        ]:
            done = self.collect(*["--device", wanted] * bool(wanted), status=2, devices=devices,
                                paths={"usb:1-4": "(no serial number)"})
            self.assertIn(message, done.stderr)
        self.configure()
        self.collect(devices=nameless)
        self.assertEqual(self.traces(), ["cold_iter000.perfetto-trace"])

    def test_a_command_runs_inside_the_recording(self):
        self.configure(mode="command",
                       command="sleep 0.01; echo $ANDROID_SERIAL scrolled | tee -a $PHONE/log")
        done = self.collect("--out", "before")
        steps = [line.split()[0] for line in self.asked()]
        self.assertEqual(steps[steps.index("perfetto"):][:3], ["perfetto", "scrolled", "ls"])
        self.assertIn("outlasted the recording", done.stderr)
        self.assertEqual(done.stdout, "before/cold_iter000.perfetto-trace\n")
        self.configure(mode="command", command="exit 3")
        self.assertIn("runner.command failed with status 3", self.collect(status=2).stderr)
        self.assertEqual(self.traces(), [])

    def test_a_missing_key_is_named(self):
        for runner, key in [({"mode": "command"}, "runner.command"),
                            ({"mode": "gradle"}, "runner.gradle_task"),
                            ({"package": None}, "project.package")]:
            self.configure(**runner)
            self.assertIn(f"collect needs {key}", self.collect(status=2).stderr)

    def benchmark(self, ending="", **runner):
        self.write("app/gradlew", f"""#!/bin/sh
            printf '%s\\n' $ANDROID_SERIAL "$@" >arguments
            mkdir -p build/a build/b
            for n in 1 0; do echo new $n | tee build/a/B_m_iter00${{n}}_x.perfetto-trace \\
                >build/b/B_m_iter00${{n}}_x.perfetto-trace; done
            {ending}""")
        (self.folder / "app/gradlew").chmod(0o755)
        os.utime(self.folder / self.write("app/build/old_iter000.perfetto-trace", "old"), (1, 1))
        self.configure(mode="gradle", gradle_task=":b:connectedCheck", project_root="app", **runner)

    def test_a_benchmarks_new_traces_are_copied(self):
        for arguments in ["-Pa=b c", "--info"], "'-Pa=b c' --info":
            self.benchmark(gradle_args=arguments, duration_ms=5)
            done = self.collect("-n", 9)
            self.assertEqual((self.folder / "app/arguments").read_text().splitlines(),
                             ["A1", ":b:connectedCheck", "-Pa=b c", "--info"])
            self.assertEqual([(self.folder / path).read_text() for path in done.stdout.split()],
                             ["new 0\n", "new 1\n"])
            self.assertRegex(done.stderr, "-n does nothing.*\n.*runner.duration_ms")

    def test_several_benchmarks_stay_apart_and_are_archived_together(self):
        self.benchmark("echo other >build/a/B_n_iter000_x.perfetto-trace")
        for _ in range(2):
            paths = [self.folder / path for path in self.collect().stdout.split()]
            self.assertEqual([path.stem.split("@")[1] for path in paths],
                             ["B_m_iter000", "B_m_iter001", "B_n_iter000"])
        self.assertEqual(len(list(paths[0].parent.glob("*/*@*"))), 3)

    def test_a_benchmark_is_told_to_name_composables(self):
        self.benchmark(compose_names=True)
        self.assertNotIn("warning", self.collect().stderr)
        self.assertIn("perfettoSdkTracing.enable=true", (self.folder / "app/arguments").read_text())

    def test_a_failed_or_late_benchmark_yields_nothing(self):
        self.benchmark("exit 1")
        self.assertIn("failed with status 1", self.collect(status=2).stderr)
        self.benchmark("sleep 600", timeout_s=1)
        self.assertIn("did not finish in 1 s", self.collect(status=2).stderr)
        self.benchmark("rm -r build/a build/b")
        self.assertIn("wrote no .perfetto-trace", self.collect(status=2).stderr)
        self.assertEqual(self.traces(), [])

    def test_composable_names_are_turned_on_and_off_again_after_a_failure(self):
        self.configure(compose_names=True)
        self.assertIn("runtime-tracing", self.collect(status=2).stderr)
        self.assertIn("tracing-perfetto-binary:1.0.1", self.collect(status=2, compose=True).stderr)
        archive = self.write("cache/caches/modules-2/files-2.1/androidx.tracing/"
                             "tracing-perfetto-binary/1.0.1/58c6/binary.aar", "")
        with zipfile.ZipFile(self.folder / archive, "w") as aar:
            aar.writestr("jni/x86/libtracing_perfetto.so", "x86")
            aar.writestr("jni/arm64-v8a/libtracing_perfetto.so", "arm64")
        self.collect("-n", 2, status=2, compose=True, starts=[["COLD", 400], "missing"])
        self.assertEqual(self.traces(), ["cold_iter000.perfetto-trace"])
        self.assertIn('"track_event"', self.config())
        self.assertFalse(any("--background-wait" in line for line in self.asked()))
        self.assertIn("DISABLE_TRACING_COLD_START", self.asked()[-3])
        self.assert_phone_is_clean()

    def test_from_compose_1_13_the_names_are_fetched_from_the_apps_own_file(self):
        def app(pid, *slices):
            return packets({10: 1, 60: {1: 1, 4: {1: pid, 2: pid}}}, *(
                {8: ts + late, 10: 1, 11: {9: kind, 11: 1, 23: name}}
                for name, ts in slices for kind, late in ((1, 0), (2, 50))))

        self.configure(compose_names=True)
        files = {"now": app(70, ("earlier", 100), ("Home", 5100), ("later", 9_000_000))[:-3].hex(),
                 "stopped": app(60, ("dead", 200)).hex()}
        clocks = packets({6: {1: [{1: 3, 2: 5000}, {1: 6, 2: 80_000_000}]}}).hex()
        done = self.collect("-n", 2, trace=clocks, **{"app traces": files})
        self.assertNotIn("warning", done.stderr)
        found = self.lagmap("query", f"{TRACES}/cold_iter001.perfetto-trace", "--format", "json",
                            "SELECT s.name, ts, dur, tid FROM slice s JOIN thread_track t "
                            "ON t.id = track_id JOIN thread USING (utid)")
        self.assertEqual((json.loads(found.stdout), found.stderr),
                         ([{"name": "Home", "ts": 80_000_100, "dur": 50, "tid": 70}], ""))
        steps = re.findall(r"profiler.action.(\w+)|am (start|force-stop)", "\n".join(self.asked()))
        self.assertEqual(["".join(step) for step in steps][-5:],
                         ["START", "force-stop", "start", "FLUSH_TRACES_GET_PATH", "STOP"])
        self.assertNotIn("track_event", self.config())
        self.assert_phone_is_clean()

        self.collect(trace=clocks, **{"app traces": {"now": app(70, ("Boot", 80_000_200)).hex()}})
        found = self.lagmap("query", f"{TRACES}/cold_iter000.perfetto-trace", "--format", "json",
                            "SELECT name, ts FROM slice")
        self.assertEqual(json.loads(found.stdout), [{"name": "Boot", "ts": 80_000_200}])
        self.assertIn("recorded nothing", self.collect(**{"app traces": {}}).stderr)
        self.assertIn("did not hand over", self.collect(status=2, **{"app traces": None}).stderr)
        self.assertIn("action.STOP", self.asked()[-1])

    def test_an_interrupt_tidies_the_phone(self):
        self.configure(mode="command", command="echo begun; exec sleep 600")
        self.write("phone/phone.json", "{}")
        with subprocess.Popen([LAGMAP, "collect"], cwd=self.folder, env=os.environ | self.env,
                              stderr=subprocess.PIPE, text=True) as collecting:
            next(line for line in collecting.stderr if "begun" in line)
            collecting.send_signal(signal.SIGINT)
            self.assertEqual(collecting.wait(), 130)
        self.assertIn("kill -TERM 4321", self.asked())
        self.assert_phone_is_clean()
