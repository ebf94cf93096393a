"""Builds a trace.dat by trace-cmd.dat.v6(5) and v7(5), with none of lagmap's code."""
import struct
import zlib
from collections import defaultdict

PAGE = 4096
TASK = [("char comm[16]", "16s"), ("pid_t pid", "i"), ("int prio", "i"), ("int target_cpu", "i")]
SWITCH = [("char prev_comm[16]", "16s"), ("pid_t prev_pid", "i"), ("int prev_prio", "i"),
          ("long prev_state", "l"), ("char next_comm[16]", "16s"), ("pid_t next_pid", "i"),
          ("int next_prio", "i")]
# The bits are no real kernel's, so only the file can tell what they mean.
SWITCH_PRINT = ('"prev_pid=%d prev_state=%s%s ==> next_pid=%d", REC->prev_pid, REC->prev_state & 7 '
                '? __print_flags(REC->prev_state & 7, "|", { 1, "D" }, { 2, "S" }, { 4, "K" }) : '
                '"R", REC->prev_state & 8 ? "+" : "", REC->next_pid')
STATES = {"R": 0, "D": 1, "S": 2, "DK": 5, "R+": 8}


class TraceDat:
    """A field is (declaration, struct code), where "*" is a dynamic string and "" a last one."""

    def __init__(self, order="<", long_size=8):
        self.order, self.long_size = order, long_size
        self.formats, self.symbols, self.comms = {}, {}, {}
        self.options = {}  # texts or bytes, by number
        self.strings = {}  # the kernel's constant ones, by address
        self.pages = defaultdict(lambda: defaultdict(list))  # by instance, then CPU
        self.describe("sched_switch", SWITCH, SWITCH_PRINT)
        self.describe("print", [("unsigned long ip", "L"), ("char buf[]", "")])

    def layout(self, codes):
        long = "Q" if self.long_size == 8 else "I"
        return self.order + codes.replace("L", long).replace("l", long.lower())

    def pack(self, codes, *values):
        return struct.pack(self.layout(codes), *values)

    def describe(self, name, fields, printed='""'):
        self.formats[name] = (len(self.formats) + 1, fields, printed)
        return self

    def event(self, ts, tid, name, *values, cpu=0, lost=0, instance="", flags=1):
        """Each event gets a page. `lost` events came before it; -1 is an unknown number."""
        number, fields, _ = self.formats[name]
        fixed, tail = self.pack("HBBi", number, flags, 0, tid), b""
        end = len(fixed) + sum(self.size_of(code) for _, code in fields)
        for (_, code), value in zip(fields, values):
            value = value.encode() + b"\0" if isinstance(value, str) else value
            if code == "*":
                fixed += self.pack("I", len(value) << 16 | end + len(tail))
            if code in ("*", ""):
                tail += value
            else:
                fixed += self.pack(code, *(value if isinstance(value, list) else [value]))
        data = fixed + tail + bytes(-len(fixed + tail) % 4)
        record = self.pack("II", 0, len(data) + 4) + data
        if len(data) <= 112:  # the length fits the header's bit field
            record = self.pack("I", len(data) // 4 << 27 * (self.order == ">")) + data
        flags = (1 << 31 if lost else 0) | (1 << 30 if lost > 0 else 0)
        page = self.pack("QL", ts, len(record) | flags) + record + self.pack("L", max(lost, 0))
        self.pages[instance][cpu].append(page.ljust(PAGE, b"\0"))
        return self

    def marker(self, ts, tid, text, **where):
        return self.event(ts, tid, "print", 0, text + "\n", **where)

    def switch(self, ts, prev, state, to, **where):
        return self.event(ts, prev.tid, "sched_switch", prev.name, prev.tid, 120, STATES[state],
                          to.name, to.tid, 120, **where)

    def size_of(self, code):
        return 4 if code == "*" else struct.calcsize(self.layout(code))

    def field_lines(self, fields, offset=0):
        for declaration, code in fields:
            size = self.size_of(code)
            signed = int(code[-1:] in ("b", "h", "i", "l", "q"))
            yield f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
            offset += size

    def format_text(self, name):
        number, fields, printed = self.formats[name]
        common = [("unsigned short common_type", "H"), ("unsigned char common_flags", "B"),
                  ("unsigned char common_preempt_count", "B"), ("int common_pid", "i")]
        return (f"name: {name}\nID: {number}\nformat:\n{''.join(self.field_lines(common))}\n"
                f"{''.join(self.field_lines(fields, 8))}\nprint fmt: {printed}\n")

    def sized(self, code, text):
        return self.pack(code, len(text)) + text.encode()

    def start(self, version):
        return (b"\x17\x08\x44tracing" + version.encode() + b"\0" +
                self.pack("BBI", self.order == ">", self.long_size, PAGE))

    def parts(self):
        page = "".join(self.field_lines([(" u64 timestamp", "Q"), (" local_t commit", "l"),
                                         (" char data", f"{PAGE - 8 - self.long_size}s")]))
        symbols = "".join(f"{address:x} t {name}\n" for address, name in self.symbols.items())
        strings = "".join(f'{address:#x} : "{text}"\n' for address, text in self.strings.items())
        return [
            b"header_page\0" + self.sized("Q", page) + b"header_event\0" + self.sized("Q", "-\n"),
            self.pack("I", 0),
            self.pack("I", 1) + b"events\0" + self.pack("I", len(self.formats)) +
            b"".join(self.sized("Q", self.format_text(name)) for name in self.formats),
            self.sized("I", symbols), self.sized("I", strings),
            self.sized("Q", "".join(f"{tid} {name}\n" for tid, name in self.comms.items()))]

    def buffer(self, instance, start, cpus):
        """The table of an instance's CPUs, which lies at `start`, and their pages."""
        table, data = b"flyrecord\0", b""
        first = (start + len(table) + 16 * cpus) // PAGE * PAGE + PAGE
        for cpu in range(cpus):
            pages = b"".join(self.pages[instance][cpu])
            table += self.pack("QQ", first + len(data), len(pages))
            data += pages
        return table.ljust(first - start, b"\0") + data

    def version_7(self, codec="none"):
        """By trace-cmd.dat.v7(5), in the order that trace-cmd writes. `codec` may be zlib."""
        packs = codec != "none"

        def block(data):
            packed = zlib.compress(data)
            return self.pack("II", len(packed), len(data)) + packed

        def section(number, data, is_packed=packs):
            return self.pack("HHIQ", number, is_packed, 0, len(data)) + data

        def options(pairs, is_last):
            data = b"".join(self.pack("HI", number, len(data)) + data for number, data in pairs)
            following = 0 if is_last else len(file) + 16 + len(data) + 14 + len(buffers)
            return section(0, data + self.pack("HIQ", 0, 8, following), False)

        start = self.start("7") + codec.encode() + b"\0\0"
        file, pairs, buffers, tables = start + bytes(8), [], b"", []
        for number, part in enumerate(self.parts(), 16):
            pairs.append((number, self.pack("Q", len(file))))
            file += section(number, block(part) if packs else part)
        for instance, cpus in self.pages.items():
            pairs += [(2, f"\nBuffer: {instance}\n\0".encode())] if instance else []
            pairs += [(2, f"CPU: {cpu}\nentries: {len(cpus[cpu])}\n\0".encode())
                      for cpu in sorted(cpus)]
        first = len(file) + len(options(pairs, False))
        for instance, cpus in self.pages.items():
            at, data = first + len(buffers), b""
            table = self.pack("Q", at) + instance.encode() + b"\0local\0"
            table += self.pack("II", PAGE, len(cpus))
            for cpu, pages in sorted(cpus.items()):
                data += bytes(-(at + 16 + len(data)) % PAGE)
                stream = b"".join([self.pack("I", len(pages)), *map(block, pages)] if packs
                                  else pages)
                table += self.pack("IQQ", cpu, at + 16 + len(data), len(stream))
                data += stream
            buffers += section(3, data)
            tables.append((3, table))
        return (start + self.pack("Q", len(file)) + file[len(start) + 8:] + options(pairs, False) +
                buffers + options(tables, True))

    def __bytes__(self):
        cpus = 1 + max(cpu for pages in self.pages.values() for cpu in pages)
        instances = [name for name in self.pages if name]
        head = self.start("6") + b"".join(self.parts()) + self.pack("I", cpus) + b"options  \0"
        for number, text in self.options.items():
            data = text if isinstance(text, bytes) else text.encode() + b"\0"
            head += self.pack("HI", number, len(data)) + data
        start = len(head) + sum(15 + len(name) for name in instances) + 2
        body = self.buffer("", start, cpus)
        for name in instances:
            head += self.pack("HIQ", 3, 9 + len(name), start + len(body)) + name.encode() + b"\0"
            body += self.buffer(name, start + len(body), cpus)
        return head + self.pack("H", 0) + body
