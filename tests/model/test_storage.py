"""Requests to storage, and the sleeps that they end."""
import json
import os

from support.case import Case
from support.protobuf import bundle, packets
from support.systrace import IDLE, MS, Systrace, Thread

APP, WORKER = Thread("app", 500, 500), Thread("kworker/0:1H", 60, 60)
REQUESTS = "SELECT layer, device, operation, bytes, sector, dur FROM io_request"


def start(trace, ms, sector, event="rq_issue", rwbs="R", sectors=8, thread=APP):
    return trace.event(ms, thread, f"block_{event}",
                       f"179,0 {rwbs} {sectors * 512} () {sector} + {sectors} [{thread.name}]")


def complete(trace, ms, sector, rwbs="R", sectors=8):
    return trace.event(ms, IDLE, "block_rq_complete", f"179,0 {rwbs} () {sector} + {sectors} [0]",
                       flags="d.h.")


def every_layer():
    trace = complete(start(Systrace(), 1, 64), 3, 64)
    for ms, name, body in (
            (4, "ext4_da_write_begin", "dev 8,13 ino 7 pos 0 len 512 flags 0"),
            (5, "ext4_da_write_end", "dev 8,13 ino 7 pos 0 len 512 copied 512"),
            (6, "f2fs_sync_file_enter", "dev = (254,3), ino = 8, pino = 3, i_mode = 0x81a0"),
            (9, "f2fs_sync_file_exit", "dev = (254,3), ino = 8, cp_reason: no needed, ret = 0"),
            (10, "mmc_request_start", "mmc0: start struct mmc_request[00000000a1]: cmd_opcode=25 "
             "cmd_arg=0x10 blocks=4 block_size=512 blk_addr=0 data_flags=0x100 tag=2"),
            (14, "mmc_request_done", "mmc0: end struct mmc_request[00000000a1]: cmd_opcode=25 "
             "cmd_err=0 bytes_xfered=2048 tag=2"),
            *((ms, "ufshcd_command", f"{step}: 1d84000.ufshc: tag: 3, DB: 0x8, size: 4096, IS: 0, "
               "LBA: 9, opcode: 0x28 (READ_10), group_id: 0x0")
              for ms, step in ((15, "send_req"), (20, "complete_rsp")))):
        trace.event(ms, APP, name, body)
    return trace


class Requests(Case):
    def test_every_layer_in_every_format(self):
        wanted = [("block", "179,0", "read", 4096, 64, 2 * MS),
                  ("ext4", "8,13", "write", 512, None, MS),
                  ("f2fs", "254,3", "fsync", None, None, 3 * MS),
                  ("mmc", "mmc0", "write", 2048, None, 4 * MS),
                  ("ufs", "1d84000.ufshc", "read", 4096, None, 5 * MS)]
        self.assertEqual(self.rows(every_layer(), REQUESTS), wanted)
        for origin, name in ("trace", "a.pftrace"), ("a.pftrace", "b.txt"), ("trace", "c.json"):
            with self.subTest(name):
                self.lagmap("convert", origin, "-o", name)
                self.assertEqual(self.rows(self.folder / name, REQUESTS), wanted)

    def test_the_steps_of_one_request_are_one_slice(self):
        trace = start(start(Systrace(), 1, 72, "io_start"), 2, 72, "rq_insert")
        trace.event(3, APP, "block_bio_frontmerge", "179,0 R 64 + 8 [app]")
        start(trace, 4, 64, sectors=16, thread=WORKER)
        trace.event(5, WORKER, "block_rq_requeue", "179,0 R () 64 + 16 [0]")
        start(start(trace, 6, 64, "rq_insert", sectors=16), 7, 64, sectors=16, thread=WORKER)
        start(complete(trace, 9, 64, sectors=16), 9.1, 64, "io_done", sectors=0, thread=IDLE)
        self.assertEqual(
            self.rows(trace, """SELECT tid, bytes, sector, queued_dur, s.dur, s.name FROM slice AS s
                LEFT JOIN io_request AS r ON r.slice_id = s.id LEFT JOIN thread USING (utid)"""),
            [(500, 8192, 64, 6 * MS, 8 * MS, "block_io")])

    def test_a_device_in_either_form_of_number(self):
        numbers = os.makedev(179, 3), os.makedev(254, 300), 179 << 20 | 3, 254 << 20 | 300
        trace = packets(bundle(*((1, 5, 45, {1: number, 2: 8 * i, 3: 8})
                                 for i, number in enumerate(numbers))))
        self.assertEqual([row[1] for row in self.rows(trace, REQUESTS)], ["179,3", "254,300"] * 2)
        self.lagmap("convert", "trace", "-o", "a.txt")
        self.assertEqual((self.folder / "a.txt").read_text().count("issue: 254,300 "), 2)

    def test_a_flush_is_not_sector_0(self):
        trace = start(start(Systrace(), 1, 0, rwbs="WS"), 2, 0, rwbs="FF", sectors=0)
        complete(complete(trace, 3, 2**64 - 1, "FF", 0), 6, 0, "WS")
        self.assertEqual([row[2:] for row in self.rows(trace, REQUESTS)],
                         [("write", 4096, 0, 5 * MS), ("flush", None, None, MS)])

    def test_a_lost_completion_invents_no_latency(self):
        trace = complete(start(start(Systrace(), 1, 64), 900, 64), 901, 64)
        self.assertEqual(self.rows(trace, "SELECT dur, depth FROM slice"), [(-1, 0), (MS, 0)])

    def test_lanes_are_bounded_without_completions(self):
        trace = packets(bundle(*((ts, 5, 45, {1: 1, 2: 8 * ts, 3: 8}) for ts in range(1, 5001))))
        self.assertEqual(self.rows(trace, "SELECT count(*), count(DISTINCT track_id) FROM slice"),
                         [(5000, 4096)])
        self.assertEqual(self.losses(trace), {})

    def test_no_request_is_displaced_while_a_lane_is_free(self):
        trace = Systrace()
        for sector in range(8, 8 * 4097, 8):
            start(trace, 1, sector)
        for sector in range(8, 8 * 4097, 8):
            complete(trace, 2, sector)
        for ms in range(3, 4200):
            complete(start(trace, ms, 16), ms + 0.5, 16)
            if ms == 3:
                start(trace, 3.7, 80000)
        complete(trace, 5000, 80000)
        self.assertEqual(self.rows(trace, "SELECT count(*) FROM io_request WHERE dur < 0"), [(0,)])

    def test_a_cut_keeps_a_request_that_crosses_its_start(self):
        trace = complete(start(Systrace().slice(0, 40, APP, "all"), 1, 64), 30, 64)
        self.lagmap("cut", self.write("in", trace), "--from", "10ms", "-o", "out.pftrace")
        self.assertEqual(self.rows(self.folder / "out.pftrace", REQUESTS),
                         [("block", "179,0", "read", 4096, 64, 20 * MS)])


def sleeping(state, issuer, done_ms):
    """The app sleeps from 2 ms until an interrupt at 50 ms."""
    trace = start(Systrace().slice(0, 52, APP, "load"), 1, 64, thread=issuer)
    complete(trace.run(0, 2, APP, state), done_ms, 64)
    return trace.waking(50, IDLE, APP, flags="d.h.").run(50.1, 2, APP)


class Waits(Case):
    def cause(self, trace):
        done = self.lagmap("why", self.write("t", trace), "--process", "app", "--from", "2ms",
                           "--to", "50ms", "--json")
        cause = json.loads(done.stdout)["answers"][0]["causes"][0]
        return cause["kind"], cause.get("detail")

    def test_a_sleep_until_its_own_request_completes_is_io(self):
        for state in "DS":
            self.assertEqual(self.cause(sleeping(state, APP, 49.9)), ("io", "4 kB read on 179,0"))

    def test_a_sleep_that_outlasts_its_request_is_not(self):
        self.assertEqual(self.cause(sleeping("S", APP, 20)), ("sleep", None))

    def test_another_threads_request_only_names_a_flagged_wait(self):
        trace = sleeping("D", WORKER, 49.9)
        self.assertEqual(self.cause(trace), ("kernel", None))
        trace.event(50.01, IDLE, "sched_blocked_reason", "pid=500 iowait=1 caller=lock_page")
        self.assertEqual(self.cause(trace), ("io", "4 kB read on 179,0"))
        done = self.lagmap("analyze", "t", "--process", "app", "--json")
        self.assertIn("lock_page · most for 4 kB read on 179,0",
                      json.dumps(json.loads(done.stdout), ensure_ascii=False))
