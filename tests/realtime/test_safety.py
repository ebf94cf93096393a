"""What the callback's calls must never do, and what compiling them out leaves."""
import subprocess

from support.case import BUILD, ROOT, require
from support.puppet import LifecycleCase

EVERY_CALL = """
#include <lagmap/rt.h>
static int evaluated;
static int one(void) { return ++evaluated; }
int main(void)
{
    struct lagmap_rt_config config = LAGMAP_RT_CONFIG_INIT;
    struct lagmap_rt *rt = NULL;
    static struct lagmap_rt_stamps stamps;
    int failed = lagmap_rt_create(&config + one(), &rt);
    lagmap_rt_stamp(&stamps, LAGMAP_RT_SCHEDULED, one());
    lagmap_rt_admit(rt, one(), one(), one());
    lagmap_rt_terminal(rt, one(), one(), LAGMAP_RT_COMPLETED_ACCEPTED, LAGMAP_RT_OUTCOME_SUCCESS,
                       LAGMAP_RT_REASON_NONE, &stamps);
    lagmap_rt_eligible(rt, one(), one());
    lagmap_rt_delivery(rt, one(), one(), LAGMAP_RT_GPU_DELIVERED, LAGMAP_RT_REASON_NONE);
    lagmap_rt_add(rt, LAGMAP_RT_INPUT_DROPS, one());
    lagmap_rt_drain(rt, one());
    lagmap_rt_recover(&rt, one(), one());
    lagmap_rt_release(one() ? rt : NULL);
    return failed + evaluated;
}
"""


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Safety(LifecycleCase):
    def tripped(self, *planted):
        done = subprocess.run([BUILD / "realtime-traps", self.trace, *planted], text=True,
                              capture_output=True, timeout=120)
        if done.returncode == 3:
            self.skipTest("this kernel has no seccomp filters")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.split()

    def test_a_million_callbacks_trip_nothing(self):
        self.assertEqual(self.tripped(), [])
        (callbacks, attempted, *ends), = self.rows(self.trace, """
            SELECT callback_blocks, attempted, invalid, sampled_out, dropped, drained
            FROM gpu_audio_latest_counters""")
        self.assertGreaterEqual(callbacks, 10**6)
        self.assertEqual(attempted, 2 * 200 + 3 * (10**6 - 200))
        self.assertEqual(attempted, sum(ends))
        self.assertTrue(all(ends), ends)

    def test_a_planted_call_trips_each_trap(self):
        for trap in ("allocator", "lock", "clock", "syscall"):
            self.assertEqual(self.tripped(trap), [trap])

    def test_publishing_calls_only_what_compilers_add(self):
        """This covers what no trap stands in front of."""
        used = output_of("nm", "-u", BUILD / "sdk-obj/sdk/rt/publish.o").split()[1::2]
        self.assertLessEqual(set(used), {"lm_audio_pairings", "_GLOBAL_OFFSET_TABLE_",
                                         "__stack_chk_fail", "memcpy", "memset"})

    def test_compiled_out_calls_evaluate_nothing_and_name_no_symbol(self):
        require("g++")
        self.write("calls.c", EVERY_CALL)
        program = self.folder / "calls"
        for compiler in (["gcc", "-std=c11"], ["g++", "-std=c++11", "-xc++"]):
            command = [*compiler, "-Wall", "-Wextra", "-Werror", "-pedantic",
                       "-I", ROOT / "include", self.folder / "calls.c", "-o", program]
            output_of(*command, "-c")
            self.assertEqual(output_of("nm", program).count("U lagmap_rt_"), 9)
            output_of(*command, "-DLAGMAP_DISABLE")
            self.assertNotIn("lagmap", output_of("nm", program))
            output_of(program)
        self.assertNotIn("lagmap", output_of("nm", BUILD / "convolver-untraced"))
