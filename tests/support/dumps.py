"""Thread dumps written as ART writes them, and a test case that has them explained."""
import json

from support.case import Case
from support.reports import validate

# The example of docs/retrace.md.
STORE_MAPPING = """\
# pg_map_id: 127b14c
com.ex.Store -> a.b:
# {"id":"sourceFile","fileName":"Store.kt"}
    int size -> a
    1:4:void save(java.lang.String):20:23 -> c
    5:6:int com.ex.Util.hash():70:71 -> c
    5:6:void save(java.lang.String):24 -> c
    7:9:void load():40:40 -> c
    void reset() -> d
"""


def thread(name, tid, state, *lines):
    """A line is a note or a native frame as it stands, or what follows `at`."""
    body = [line if line.startswith(("-", "native:")) else f"at {line}" for line in lines]
    return "\n  ".join([f'"{name}" prio=5 tid={tid} {state}',
                        f"| sysTid={1000 + tid} nice=0 cgrp=default", *body]) + "\n\n"


def native(*symbols):
    return [f"native: #{number:02} pc 000000000004df5c  /system/lib64/libc.so ({symbol}+28)"
            for number, symbol in enumerate(symbols)]


def wants(address, holder=None, monitor="java.lang.Object"):
    held = "" if holder is None else f" held by thread {holder}"
    return f"- waiting to lock <0x{address:08x}> (a {monitor}){held}"


def locked(address):
    return f"- locked <0x{address:08x}> (a java.lang.Object)"


def spelled(frame):
    """A Java frame of the report, as a stack trace has it."""
    position = ":".join(str(part) for part in (frame["file"], frame["line"]) if part)
    return f"{frame['symbol']}({position})"


def names(threads):
    return [each["name"] for each in threads]


class DumpCase(Case):
    def use_mapping(self, mapping):
        self.write("lagmap.yml", f"project: {{mapping: {self.write('mapping.txt', mapping)}}}")

    def explain(self, *parts):
        done = self.lagmap("anr", self.write("dump.txt", "".join(parts)), "--json")
        report = validate(json.loads(done.stdout))
        for warning in report["warnings"]:
            self.assertIn(warning["text"], done.stderr)
        return report

    def text(self):
        """What the last dump looks like to people."""
        return self.lagmap("anr", "dump.txt").stdout

    def retrace(self, *frames):
        report = self.explain(thread("main", 1, "Runnable", *frames))
        return [spelled(frame) for frame in report["main"]["stack"]]
