"""Seeded traces of a small busy system. Times are few and coarse, so that many events tie."""
import json
import random

from support.protobuf import bundle, packets
from support.systrace import IDLE, Systrace, Thread

THREADS = [Thread("com.shop", 10, 10), Thread("Render Thread", 11, 10), Thread("io-7", 12, 10),
           Thread("server", 20, 20), Thread("binder:20_1", 21, 20), Thread("logd", 30, 30)]
NAMES = ["draw", "inflate row", "a|b", 'say "hi"', "größe", "back\\slash"]
STATE_BITS = {"R": 0, "S": 1, "D": 2, "R+": 0x100, "I": 0x80}
CPUS = 3


class System:
    """Each event is (step, cpu, thread, name, fields); a step is ten microseconds."""

    def __init__(self, seed, steps=150):
        self.random = random.Random(seed)
        self.events, self.running = [], [IDLE] * CPUS
        self.states = dict.fromkeys(THREADS, "S")
        self.stacks = {thread: [] for thread in THREADS}
        self.inboxes = {thread: [] for thread in THREADS}
        self.cookies, self.transactions = [], 0
        for self.step in range(100, 100 + steps):
            for _ in range(self.random.randrange(6)):
                self.cpu = self.random.randrange(CPUS)
                self.thread = self.running[self.cpu]
                work = [self.section] * 4 + [self.marker] * 2 + [self.binder] * 3
                self.random.choice([self.switch, self.wake, self.frequency]
                                   + work * (self.thread != IDLE))()

    def emit(self, event, **fields):
        self.events.append((self.step, self.cpu, self.thread, event, fields))

    def switch(self):
        ready = [thread for thread in THREADS if self.states[thread] in ("R", "R+")]
        to = self.random.choice(ready + [IDLE])
        if to != self.thread:
            state = "R" if self.thread == IDLE else self.random.choice(list(STATE_BITS))
            self.emit("switch", state=state, to=to)
            self.states |= {self.thread: state, to: "Running"}
            self.running[self.cpu] = to

    def wake(self):
        woken = self.random.choice(THREADS)
        self.emit("waking", woken=woken)
        if self.states[woken] == "D":
            self.emit("reason", woken=woken, io_wait=self.random.randrange(2))
        if self.states[woken] != "Running":
            self.states[woken] = "R"

    def frequency(self):
        self.emit("frequency", khz=self.random.randrange(1, 9) * 100000)

    def mark(self, phase, *fields):
        self.emit("marker", text="|".join(map(str, (phase, self.thread.pid, *fields))))

    def section(self):
        stack = self.stacks[self.thread]
        if stack[-1:] == ["section"] and self.random.random() < 0.6:
            stack.pop()
            self.mark("E")
        elif stack[-1:] != ["call"]:
            stack.append("section")
            self.mark("B", self.random.choice(NAMES))

    def marker(self):
        kind = self.random.choice("CCSG") if self.random.random() < 0.7 else "end"
        own = [entry for entry in self.cookies if entry[0] == self.thread.pid]
        if kind == "C":
            self.mark("C", self.random.choice(["heap", "queue size"]),
                      self.random.randrange(-5, 99))
        elif kind != "end":
            self.cookies.append((self.thread.pid, kind, len(self.events)))
            self.mark(kind, *["fetch", "row"][:1 + (kind == "G")], len(self.events))
        elif own:
            self.cookies.remove(own[0])
            self.mark("F" if own[0][1] == "S" else "H", "fetch", own[0][2])

    def send(self, kind, to):
        self.transactions += 1
        self.inboxes[to].append((kind, self.transactions, self.thread))
        self.emit("transaction", id=self.transactions, to=to, kind=kind)

    def binder(self):
        stack, inbox = self.stacks[self.thread], self.inboxes[self.thread]
        is_waiting = stack[-1:] == ["call"]
        ready = [entry for entry in inbox if (entry[0] == "reply") == is_waiting]
        if ready:
            kind, transaction, sender = ready[0]
            inbox.remove(ready[0])
            self.emit("received", id=transaction)
            if kind == "reply":
                stack.pop()
            elif kind == "call":
                stack.append(sender)
        elif stack and isinstance(stack[-1], Thread):
            self.send("reply", stack.pop())
        elif not is_waiting and self.thread.pid != 20:
            kind = self.random.choice(["call", "call", "one-way"])
            stack.extend(["call"] * (kind == "call"))
            self.send(kind, self.random.choice(THREADS[3:5]))


def kernel_text(seed):
    trace = Systrace()
    for step, cpu, thread, event, fields in System(seed).events:
        ms = step / 100
        if event == "switch":
            trace.switch(ms, thread, fields["state"], fields["to"], cpu)
        elif event == "waking":
            trace.waking(ms, thread, fields["woken"], cpu)
        else:
            name, body = {
                "reason": ("sched_blocked_reason",
                           "pid={woken.tid} iowait={io_wait} caller=msleep"),
                "frequency": ("cpu_frequency", f"state={{khz}} cpu_id={cpu}"),
                "marker": ("tracing_mark_write", "{text}"),
                "received": ("binder_transaction_received", "transaction={id}"),
                "transaction": ("binder_transaction",
                                "transaction={id} dest_node=1 dest_proc={to.pid} "
                                "dest_thread={to.tid} "
                                f"reply={int(fields.get('kind') == 'reply')} "
                                f"flags=0x{int(fields.get('kind') == 'one-way')} code=0x1f"),
            }[event]
            trace.event(ms, thread, name, body.format(**fields), cpu)
    return bytes(trace)


def encode(cpu, thread, event, fields):
    if event == "switch":
        to = fields["to"]
        return 4, {1: thread.name, 2: thread.tid, 3: 120, 4: STATE_BITS[fields["state"]],
                   5: to.name, 6: to.tid, 7: 110}
    if event == "waking":
        return 20, {1: fields["woken"].name, 2: fields["woken"].tid, 3: 120, 5: cpu}
    if event == "reason":
        return 18, {1: fields["woken"].tid, 3: fields["io_wait"]}
    if event == "transaction":
        return 50, {1: fields["id"], 2: 1, 3: fields["to"].pid, 4: fields["to"].tid,
                    5: int(fields["kind"] == "reply"), 6: 31, 7: int(fields["kind"] == "one-way")}
    return {"frequency": (11, {1: fields.get("khz"), 2: cpu}),
            "marker": (3, {2: fields.get("text")}),
            "received": (51, {1: fields.get("id")})}[event]


def kernel_protobuf(seed):
    """The same system with nanosecond times, and with its names only at the end."""
    timed = [(step * 10000 + order, cpu, thread, event, fields)
             for order, (step, cpu, thread, event, fields) in enumerate(System(seed).events)]
    bundles = [bundle(*((ts, thread.tid, *encode(cpu, thread, event, fields))
                        for ts, on, thread, event, fields in timed if on == cpu), cpu=cpu)
               for cpu in range(CPUS)]
    tree = {1: [{1: t.pid, 2: 1, 3: [f"/bin/{t.name}", "-v"], 5: 10000 + t.pid}
                for t in THREADS if t.tid == t.pid],
            2: [{1: t.tid, 2: t.name, 3: t.pid} for t in THREADS]}
    return packets({45: {1: {1: "Linux", 3: "5.10.43-android12"}, 5: 34}},
                   {47: {1: {1: "com.shop", 2: 10010, 3: 1, 5: 7}}},
                   *bundles, {8: timed[-1][0], 2: tree})


def random_value(chance, depth=0):
    if depth < 2 and chance.random() < 0.4:
        values = [random_value(chance, depth + 1) for _ in range(chance.randrange(1, 4))]
        return values if chance.random() < 0.5 else dict(zip("xyz", values))
    return chance.choice([7, -2**63, 2.0, 0.25, True, "line\nbreak", "ü"])


def chrome_json(seed):
    """Nested slices with arguments, flows, async slices and counters. Tids repeat across pids."""
    chance = random.Random(seed)
    tasks = [{"pid": pid, "tid": tid} for pid in (5, 6) for tid in (1, 2)]
    events = [{"ph": "M", "name": what, "args": {"name": f"{what} {task[key]}"}, **task}
              for task in tasks for what, key in (("thread_name", "tid"), ("process_name", "pid"))]
    depths, flow = {}, None
    for step in range(200):
        ts, task = 1000 + step // 2 * 2.5, chance.choice(tasks)
        kind = chance.choice(["sync"] * 4 + ["async", "async", "counter", "instant"])
        event = {"ts": ts, "name": chance.choice(NAMES[:2] + NAMES[3:]), "cat": "ui", **task}
        key = (task["pid"], task["tid"] if kind == "sync" else f"0x{chance.randrange(2)}")
        if kind == "async":
            event["id2"] = {"local": key[1]}
        if kind == "counter":
            events.append(event | {"ph": "C", "args": {"bytes": chance.choice([1, 2.5, 1e12])}})
        elif kind == "instant":
            events.append(event | {"ph": "i", "s": "t"})
        elif depths.get(key) and chance.random() < 0.55:
            events.append(event | {"ph": "E" if kind == "sync" else "e", "name": depths[key].pop()})
        else:
            depths.setdefault(key, []).append(event["name"])
            events.append(event | {"ph": "B" if kind == "sync" else "b",
                                   "args": {"data": random_value(chance)}})
            if kind == "sync" and chance.random() < 0.3:
                events.append(event | {"ph": "f" if flow else "s", "bp": "e", "name": "post",
                                       "id": flow or step + 1})
                flow = None if flow else step + 1
    return json.dumps(events)
