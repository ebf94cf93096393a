"""Building unmarked.c, and reading the stacks of a trace of it."""
import subprocess

from support.case import ROOT

SOURCE = ROOT / "tests/record/unmarked.c"

# Each sample's event, thread, functions from the outermost on, and why any are missing.
STACKS = """
    WITH RECURSIVE stack(id, text) AS (
        SELECT c.id, coalesce(f.name, '?') FROM stack_profile_callsite c
        JOIN stack_profile_frame f ON f.id = frame_id WHERE parent_id IS NULL
        UNION ALL
        SELECT c.id, text || ';' || coalesce(f.name, '?') FROM stack
        JOIN stack_profile_callsite c ON parent_id = stack.id
        JOIN stack_profile_frame f ON f.id = frame_id)
    SELECT event, thread.name, text, unwind_error
    FROM perf_sample JOIN thread USING (utid) JOIN stack ON stack.id = callsite_id"""


def build_unmarked(folder, *flags, name="unmarked"):
    subprocess.run(["cc", "-D_GNU_SOURCE", "-O2", "-g", "-fomit-frame-pointer", "-pthread", *flags,
                    SOURCE, "-o", folder / name], check=True)
    return folder / name


def line_of(word):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
                if line.endswith(f"/* {word} */"))
