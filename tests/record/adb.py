"""A stand-in for adb and the phone behind it. It has never been compared with a real one.

Its replies are worded as in the sources: adb's transport.cpp and commandline.cpp, the framework's
ActivityManagerShellCommand and PackageManagerShellCommand, perfetto_cmd.cc, and androidx's
TracingReceiver. PHONE names a folder that holds phone.json, and the phone's files under files/.
"""
import json
import os
import shlex
import sys

FOLDER = os.environ["PHONE"]
with open(f"{FOLDER}/phone.json") as description:
    PHONE = json.load(description)
PACKAGE = "com.example.app"


def on_phone(path):
    return f"{FOLDER}/files/{path.replace('/', '%')}"


def read(path):
    with open(path, "rb") as file:
        return file.read()


def write(path, data, mode="wb"):
    with open(path, mode) as file:
        file.write(data)


def turn(counter):
    """How often this has been asked before."""
    write(f"{FOLDER}/{counter}", b".", "ab")
    return os.path.getsize(f"{FOLDER}/{counter}") - 1


def scripted(key, usual):
    """The next of a list of answers, and after those the usual one."""
    answers, asked = PHONE.get(key, []), turn(key)
    return answers[asked] if asked < len(answers) else usual


def start(component):
    print(f"Starting: Intent {{ act=android.intent.action.MAIN cmp={component} }}")
    result = scripted("starts", ["COLD", 400])
    if result == "missing":
        print(f"Error type 3\nError: Activity class {{{component}}} does not exist.")
    else:
        print(f"Status: ok\nLaunchState: {result[0]}\nActivity: {component}\n"
              f"TotalTime: {result[1]}\nWaitTime: {result[1] + 3}\nComplete")


def broadcast(words):
    print("Broadcasting: Intent { flg=0x400000 }")
    has_library = "path" in words and read(on_phone(words[words.index("path") + 1])) == b"arm64"
    code = 1 if has_library or "DISABLE" in words[3] else 11
    data = f', data="{{"exitCode":{code},"requiredVersion":"1.0.1"}}"'
    print("Broadcast completed: result=" + (f"{code}{data}" if PHONE.get("compose") else "0"))


def perfetto(words):
    if "--background-wait" in words and PHONE.get("level", 34) < 33:
        sys.exit("perfetto: unrecognized option `--background-wait'\n\nUsage: perfetto")
    write(f"{FOLDER}/config", sys.stdin.buffer.read())
    if PHONE.get("traced") is False:
        sys.exit("[123.456] perfetto_cmd.cc:999 Could not connect to the traced socket")
    packet = bytes([0x0a, 0x04, 0x40, turn("traces") + 1, 0x50, 0x01])
    write(on_phone(words[words.index("-o") + 1]), packet * 10)
    print("[123.456] perfetto_cmd.cc:999 Connected to the Perfetto traced service, TTL: 1s\n4321")


def shell(words):
    match words:
        case ["getprop", name]:
            print({"ro.build.version.sdk": PHONE.get("level", 34),
                   "ro.product.cpu.abi": "arm64-v8a"}[name])
        case ["pm", "path", package]:
            print(f"package:/data/app/{package}/base.apk") if package == PACKAGE else sys.exit(1)
        case ["cmd", "package", "resolve-activity", "--brief", *_]:
            print("priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false\n"
                  + PHONE.get("launcher", f"{PACKAGE}/.Main$Alias"))
        case ["pidof", _]:
            print(777) if scripted("lingers", False) else sys.exit(1)
        case ["am", "start", "-W", *_, "-n", component]:
            start(component)
        case ["am", "broadcast", *_]:
            broadcast(words)
        case ["perfetto", *_]:
            perfetto(words)
        case ["ls", "-d", "/proc/4321"]:
            if not scripted("flushes", False):
                sys.exit("ls: /proc/4321: No such file or directory")
            print("/proc/4321")
        case ["stat", "-c", "%s", path]:
            print(os.path.getsize(on_phone(path)))
        case ["rm", "-f", path]:
            if os.path.exists(on_phone(path)):
                os.remove(on_phone(path))
        case ["input", "keyevent", _] | ["am", "force-stop", _] | ["mkdir", "-p", _] | ["kill", *_]:
            pass
        case _:
            print(f"/system/bin/sh: {words[0]}: inaccessible or not found")
            sys.exit(127)


def pull(remote, local):
    data, how = read(on_phone(remote)), scripted("pulls", "whole")
    write(local, data if how == "whole" else data[:12])
    if how == "fails":
        sys.exit(f"adb: error: failed to copy '{remote}' to '{local}': couldn't read from device")
    print(f"{remote}: 1 file pulled, 0 skipped.")


def main(words):
    devices = PHONE.get("devices", {"A1": "device"})
    if words == ["devices"]:
        print("* daemon not running; starting now at tcp:5037\n* daemon started successfully\n"
              "List of devices attached")
        print("".join(f"{serial}\t{state}\r\n" for serial, state in devices.items()))
        return
    _, serial, verb, *rest = words
    assert serial == os.environ["ANDROID_SERIAL"] and devices[serial] == "device"
    if verb == "shell":
        assert "$" not in rest[0] or "'" in rest[0], "the phone's shell would expand it"
        rest = shlex.split(" ".join(rest))
    write(f"{FOLDER}/log", (" ".join([serial, verb, *rest]) + "\n").encode(), "ab")
    if PHONE.get("unplugged at") == rest[0]:
        sys.exit(f"adb: device '{serial}' not found")
    if verb == "shell":
        shell(rest)
    elif verb == "pull":
        pull(*rest)
    else:
        write(on_phone(rest[1]), read(rest[0]))


if __name__ == "__main__":
    main(sys.argv[1:])
