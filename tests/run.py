"""Runs cmocka programs and Python test files side by side, and prints one total."""
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from support.case import ROOT

TESTS = ROOT / "tests"


def run(path):
    """Returns the numbers of tests that passed, failed and were skipped."""
    is_script = path.endswith(".py")
    command = [sys.executable, "-B", "-m", "unittest", path] if is_script else [path]
    started = time.monotonic()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace",
                          env=os.environ | {"PYTHONPATH": str(TESTS)})

    def total(pattern):
        return sum(map(int, re.findall(pattern, done.stdout, re.MULTILINE)))

    if is_script:
        ran = total(r"^Ran (\d+) test")
        failed = total(r"[( ](?:failures|errors)=(\d+)")
        skipped = total(r"[( ]skipped=(\d+)")
    else:
        ran = total(r"^\[=+\] .*?(\d+) test\(s\) run")
        failed = total(r"^\[  FAILED  \] .*?(\d+) test\(s\)")
        skipped = total(r"^\[  SKIPPED \] .*?(\d+) test\(s\)")
    if done.returncode or not ran:
        failed = max(failed, 1)
        print(done.stdout, end="")
    name = path[path.index("tests/"):]
    print(f"{'FAIL' if failed else 'ok  '} {name}: {ran} tests, {time.monotonic() - started:.1f} s",
          flush=True)
    return max(ran - failed - skipped, 0), failed, skipped


def main(paths):
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed, failed, skipped = map(sum, zip((0, 0, 0), *pool.map(run, paths)))
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
