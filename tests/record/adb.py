"""A stand-in for adb and the phone behind it. It has never been compared with a real one.

Its replies are worded as in the sources: adb's transport.cpp and commandline.cpp, the framework's
ActivityManagerShellCommand and PackageManagerShellCommand, perfetto_cmd.cc, and androidx's
TracingReceiver and ConnectedProfilerTracingReceiver. PHONE names a folder that holds phone.json,
and the phone's files under files/.
"""
import json
import os
import shlex
import sys

FOLDER = os.environ["PHONE"]
with open(f"{FOLDER}/phone.json") as description:
    PHONE = json.load(description)
PACKAGE = "com.example.app"
NO_SERIAL = "(no serial number)"
APP_TRACES = f"/storage/emulated/0/Android/media/{PACKAGE}/perfetto_traces"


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
    if result == "throws":
        print("Exception occurred while executing 'start':\njava.lang.SecurityException")
        sys.exit(255)
    if result == "missing":
        print(f"Error type 3\nError: Activity class {{{component}}} does not exist.")
    else:
        print(f"Status: ok\nLaunchState: {result[0]}\nActivity: {component}\n"
              f"TotalTime: {result[1]}\nWaitTime: {result[1] + 3}\nComplete")


def profiler(action):
    """The result and the data of androidx.tracing 2's receiver."""
    if "app traces" not in PHONE:
        return "0"
    if action != "FLUSH_TRACES_GET_PATH":
        return "1"
    if PHONE["app traces"] is None:
        return "-1"
    for name, data in PHONE["app traces"].items():
        write(on_phone(f"{APP_TRACES}/{name}"), bytes.fromhex(data))
    return f'2, data="{APP_TRACES}"'


def broadcast(words):
    print("Broadcasting: Intent { flg=0x400000 }")
    if words[-1] == f"{PACKAGE}/androidx.tracing.profiler.ConnectedProfilerTracingReceiver":
        action = words[3].removeprefix("androidx.tracing.profiler.action.")
        print(f"Broadcast completed: result={profiler(action)}")
        return
    has_library = "path" in words and read(on_phone(words[words.index("path") + 1])) == b"arm64"
    code = 1 if has_library or "DISABLE" in words[3] else 11
    data = f', data="{{"exitCode":{code},"requiredVersion":"1.0.1"}}"'
    print("Broadcast completed: result=" + (f"{code}{data}" if PHONE.get("compose") else "0"))


def perfetto(words):
    if "--background-wait" in words and PHONE.get("level", 34) < 33:
        sys.exit("perfetto: unrecognized option `--background-wait'\n\nUsage: perfetto")
    write(f"{FOLDER}/config", sys.stdin.buffer.read())
    if PHONE.get("traced") is False and "--background" in words:
        write(on_phone(words[words.index("-o") + 1]), b"")
        print(4321)
        return
    if PHONE.get("traced") is False:
        sys.exit("[123.456] perfetto_cmd.cc:999 Could not connect to the traced socket")
    packet = bytes([0x0a, 0x04, 0x40, turn("traces") + 1, 0x50, 0x01])
    opening = bytes.fromhex(PHONE.get("trace", ""))
    write(on_phone(words[words.index("-o") + 1]), opening + packet * 10)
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
        case ["ls", "-1", folder] if folder == APP_TRACES:
            print("\n".join(PHONE["app traces"]))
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
    if words[0] == "-s":
        _, serial, verb, *rest = words
        assert serial == os.environ["ANDROID_SERIAL"] or verb == "get-state"
        serial = PHONE.get("paths", {}).get(serial, serial if serial != NO_SERIAL else None)
    else:
        assert "ANDROID_SERIAL" not in os.environ
        (serial,), (verb, *rest) = devices, words
    if devices.get(serial) != "device" or os.path.exists(f"{FOLDER}/unplugged"):
        sys.exit(f"error: device '{serial}' not found")
    if verb == "get-state":
        print("device")
        return
    if verb == "shell":
        assert "$" not in rest[0] or "'" in rest[0], "the phone's shell would expand it"
        rest = shlex.split(" ".join(rest))
    write(f"{FOLDER}/log", (" ".join([serial.replace(" ", "_"), verb, *rest]) + "\n").encode(),
          "ab")
    if PHONE.get("unplugged at") == rest[0]:
        sys.exit(f"adb: device '{serial}' not found")
    if rest[0] in PHONE.get("unplugged in", {}):
        write(f"{FOLDER}/unplugged", b"")
        print(PHONE["unplugged in"][rest[0]], end="")
        sys.exit(255)
    if verb == "shell":
        shell(rest)
    elif verb == "pull":
        pull(*rest)
    else:
        write(on_phone(rest[1]), read(rest[0]))


if __name__ == "__main__":
    main(sys.argv[1:])
