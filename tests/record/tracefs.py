"""A folder that stands in for tracefs, with pages as a kernel of any word size would fill them."""
import struct

SWITCH = ('"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> next_comm=%s next_pid=%d '
          'next_prio=%d", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state & 0xff ? '
          '__print_flags(REC->prev_state & 0xff, "|", { 1, "S" }, { 2, "D" }) : "R", '
          'REC->prev_state & 0x100 ? "+" : "", REC->next_comm, REC->next_pid, REC->next_prio')

SETTINGS = {"tracing_on": "1", "buffer_size_kb": "1408", "trace_clock": "local", "trace": "",
            "current_tracer": "nop", "options/overwrite": "1", "options/record-tgid": "0",
            "saved_cmdlines_size": "128", "trace_marker": "", "kprobe_events": "p:theirs/a b",
            "saved_cmdlines": "5000001 app\n5000002 my worker",
            "saved_tgids": "5000001 5000001\n5000002 5000001"}
APP, WORKER = 5000001, 5000002  # past the kernel's highest pid, so /proc has no say

PADDING, EXTENSION, ABSOLUTE = 29, 30, 31


def header(kind, delta):
    return struct.pack("=I", delta << 5 | kind)


def time_record(kind, time):
    return header(kind, time % 2**27) + struct.pack("=I", time >> 27)


class Tracefs:
    def __init__(self, path, word=8, page_size=4096, vendor_bytes=0):
        self.path, self.page_size, self.vendor_bytes = path, page_size, vendor_bytes
        self.long = "q" if word == 8 else "i"
        self.events = {}
        for name, value in SETTINGS.items():
            self.put(name, value and value + "\n")
        self.put("events/header_page",
                 "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                 f"\tfield: local_t commit;\toffset:8;\tsize:{word};\tsigned:1;\n"
                 f"\tfield: char data;\toffset:{8 + word};\tsize:{page_size - 8 - word};\n")
        self.add("ftrace/print", {"unsigned long ip": self.long, "char buf": "0s"},
                 '"%ps: %s", (void *)REC->ip, REC->buf')
        self.add("sched/sched_switch",
                 {"char prev_comm[16]": "16s", "pid_t prev_pid": "i", "int prev_prio": "i",
                  "long prev_state": self.long, "char next_comm[16]": "16s", "pid_t next_pid": "i",
                  "int next_prio": "i"}, SWITCH)
        self.add("irq/irq_handler_entry", {"int irq": "i", "__data_loc char[] name": "I"},
                 '"irq=%d name=%s", REC->irq, __get_str(name)')
        self.add("irq/irq_handler_exit", {"int irq": "i"}, '"irq=%d", REC->irq')
        self.add("power/ddr_frequency", {"unsigned int hz": "I"}, '"state=%u", REC->hz')
        self.add("devfreq/devfreq_monitor", {"int busy": "i", "int total": "i"},
                 '"busy=%d total=%d", REC->busy, REC->total')
        for cpu in 0, 1, 3:
            self.fill(cpu)
        (path / "per_cpu/cpu2").mkdir()  # never online

    def put(self, name, content):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def add(self, event, fields, wording):
        common = {"unsigned short common_type": "H", "unsigned char common_flags": "B",
                  "unsigned char common_preempt_count": "B"}
        if self.vendor_bytes:
            common["char common_vendor[]"] = f"{self.vendor_bytes}x"
        layout, lines = "=", []
        for declaration, code in (common | {"int common_pid": "i"} | fields).items():
            lines.append(f"\tfield:{declaration};\toffset:{struct.calcsize(layout)};\t"
                         f"size:{struct.calcsize('=' + code)};\tsigned:{int(code in 'iq')};\n")
            layout += code
        name = event.split("/")[1]
        number = self.events[name][0] if name in self.events else len(self.events) + 1
        self.events[name] = number, layout
        self.put(f"events/{event}/format", f"name: {name}\nID: {number}\nformat:\n"
                 f"{''.join(lines)}\nprint fmt: {wording}\n")
        if not event.startswith("ftrace/"):
            self.put(f"events/{event}/enable", "0\n")

    def record(self, delta, tid, event, *values, tail=b"", flags=0):
        number, layout = self.events[event]
        data = struct.pack(layout, number, flags, 0, tid, *values) + tail
        data += bytes(-len(data) % 4)
        if len(data) <= 28 * 4:
            return header(len(data) // 4, delta) + data
        return header(0, delta) + struct.pack("=I", len(data) + 4) + data

    def marker(self, delta, tid, text):
        return self.record(delta, tid, "print", 1, b"", tail=text.encode() + b"\n\0")

    def interrupt(self, delta, name):
        place = (len(name) + 1) << 16 | struct.calcsize(self.events["irq_handler_entry"][1])
        return self.record(delta, 0, "irq_handler_entry", 5, place, tail=name + b"\0", flags=9)

    def page(self, time, *records, missed=None):
        """`missed` is a count, or 0 for a page that cannot say how many."""
        data = b"".join(records)
        flags = 0 if missed is None else 3 << 30 if missed else 1 << 31
        word = self.long.upper()
        page = struct.pack(f"=Q{word}", time, len(data) | flags) + data
        return (page + struct.pack(f"={word}", missed or 0)).ljust(self.page_size, b"\0")

    def fill(self, cpu, *pages, overrun=0, dropped=0):
        self.put(f"per_cpu/cpu{cpu}/trace_pipe_raw", b"".join(pages))
        self.put(f"per_cpu/cpu{cpu}/stats",
                 f"entries: 0\noverrun: {overrun}\ncommit overrun: 0\ndropped events: {dropped}\n")

    def snapshot(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}
