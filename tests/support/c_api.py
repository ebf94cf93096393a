"""What liblagmap promises: its exported symbols, its macros and its environment variables."""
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


def variables():
    return {name for source in ROOT.glob("sdk/**/*.c")
            for name in re.findall(r'\("(LAGMAP_\w+)"[,)]', source.read_text())}


def c_api():
    for kind, names in (("symbol", exports()), ("macro", macros()), ("env", variables())):
        yield from (f"c {kind} {name}" for name in names)
