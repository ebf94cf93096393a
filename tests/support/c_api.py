"""What liblagmap promises: its symbols, macros, types, environment variables and Java methods."""
import re
import subprocess

from support.case import BUILD, ROOT


def exports():
    listed = subprocess.run(["nm", "-D", "--defined-only", BUILD / "liblagmap.so"],
                            stdout=subprocess.PIPE, text=True, check=True).stdout
    return {name for name, node in re.findall(r" [^A] (\w+)@@(\S+)", listed)
            if node != "LAGMAP_PRIVATE"}


def macros():
    """Not those that end in _, nor the headers' guards and their mark for exports."""
    defined = {name for header in ROOT.glob("include/lagmap/*.h")
               for name in re.findall(r"(?m)^#define ([A-Z_0-9]+)\b", header.read_text())}
    return {name for name in defined if not re.search("_$|_H$|_API$", name)}


def members(keyword, separator):
    """The public enums or structs, as "type.member #place": programs are compiled with both."""
    for header in ROOT.glob("include/lagmap/*.h"):
        code = re.sub(r"(?s)/\*.*?\*/", "", header.read_text())
        for owner, body in re.findall(rf"{keyword} (lagmap_\w*[^\W_]) {{([^}}]*)}}", code):
            names = re.findall(rf"(\w+)(?:\[\w+\])?\s*(?:{separator})", body)
            yield from (f"{owner}.{name} #{place}" for place, name in enumerate(names))


def variables():
    return {name for source in ROOT.glob("sdk/**/*.c")
            for name in re.findall(r'\("(LAGMAP_\w+)"[,)]', source.read_text())}


def c_api():
    for kind, names in (("symbol", exports()), ("macro", macros()), ("env", variables()),
                        ("constant", members("enum", ",|$")), ("field", members("struct", "[,;]"))):
        yield from (f"c {kind} {name}" for name in names)


def java_api():
    source = (ROOT / "sdk/jni/java/lagmap/Trace.java").read_text()
    methods = re.findall(r"public static [\w ]*?(\w+) (\w+)\((.*?)\)", source)
    for result, name, parameters in methods:
        types = ", ".join(re.findall(r"(\S+) \w+(?:,|$)", parameters))
        yield f"java {result} lagmap.Trace.{name}({types})"
