"""The scenes of planted.c: what is true of each, from the program, and how to record them."""
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from support.case import BUILD, ROOT, require


class Truth(NamedTuple):
    """The largest cause of the slowest `job` on the main thread of the process `app`."""
    kind: str
    thread: str
    process: str
    section: str  # the innermost of that thread
    via: tuple[str, ...] = ()  # the threads between the main one and the culprit


SLOW_JOB = 12  # counted from 0

SCENES = {
    # The handler of ttyS0 takes most of CPU 0. The logger that sets it off mostly sleeps.
    "storm": Truth("interrupt", "app", "app", "filter"),
    # The holder is rehasher, in rehash, but a thread that spins leaves no sign of whom it awaits.
    "spinlock": Truth("running", "app", "app", "look_up"),
    # writer4 wakes the job, but held the mutex for a quarter of writer2's time.
    "convoy": Truth("running", "writer2", "app", "checkpoint", ("writer4", "writer3")),
    "file_lock": Truth("sleep", "backup", "backup", "retry_later"),
    # The wakeup is in a NET_RX softirq, which dbd's own write raised and then ran.
    "loopback": Truth("running", "dbd", "dbd", "run_query"),
    # The job reads its pages back from the disk. The reclaim was over before it began.
    "swap": Truth("io", "app", "app", "touch_cache"),
}


def record_scenes(folder: Path) -> dict[str, Path]:
    """Boots the guest once, and returns each scene's trace. Skips a test that cannot.

    The guest's clock is the host's, so a host that stalls for half a second can make another job
    slower than the planted one, which is number SLOW_JOB in order of time.
    """
    kernel = BUILD / "kernel/vmlinuz"
    require("qemu-system-x86_64", "/bin/busybox", "cpio", kernel)
    with tempfile.NamedTemporaryFile() as disk:
        disk.truncate(16 << 20)
        flags = ("-device nvme,drive=swap,serial=swap -drive "
                 f"id=swap,if=none,format=raw,file={disk.name},throttling.iops-read=100")
        command = [ROOT / "scripts/in-guest", kernel, folder, ROOT / "tests/why/planted.sh",
                   BUILD / "lagmap", BUILD / "tests/why/planted"]
        done = subprocess.run(command, env=os.environ | {"GUEST_FLAGS": flags}, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return {scene: folder / f"{scene}.pftrace" for scene in SCENES}
