"""Finds the public surface: what the real program offers and the manual shows.

Run as a module, it prints it.
"""
import functools
import json
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from support.audio import Capture
from support.c_api import c_api, java_api
from support.case import LAGMAP, ROOT
from support.findings import MAIN, App

TRACE = ROOT / "examples/gallery.trace.gz"

RELATIONS = """SELECT name FROM pragma_module_list WHERE name NOT GLOB 'pragma_*'
               UNION SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')"""
SQL_NAMES = f"""
    SELECT 'table ' || t.name || '.' || c.name AS name
    FROM ({RELATIONS}) t, pragma_table_info(t.name) c
    WHERE t.name NOT GLOB '_*' AND t.name NOT IN ({{sqlite_tables}}) AND c.name NOT GLOB '_*'
    UNION SELECT 'function ' || name || '/' || narg FROM pragma_function_list
    WHERE NOT builtin AND name NOT GLOB '_*' AND name NOT IN ({{sqlite_functions}})"""

CHECKOUT = {
    "src/main/AndroidManifest.xml": """<manifest package="app"><activity name=".Main">
        <intent-filter><action name="android.intent.action.MAIN"/>
        <category name="android.intent.category.LAUNCHER"/>
        </intent-filter></activity></manifest>""",
    "src/main/Main.kt": """package app
        class Main { fun onCreate() { Trace.beginSection("load") } }
        android.os.Trace.endSection() // lagmap:mark
        edited() // lagmap:mark""",
}


def run(*words, files=None):
    """Runs in a new folder that holds only `files`. The result also has the run log."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (files or {}).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(
                content.encode() if isinstance(content, str) else bytes(content))
        done = subprocess.run([LAGMAP, *words], cwd=folder, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True)
        done.log = [json.loads(log.read_text()) for log in Path(folder).glob(".lagmap/log/*")]
        return done


def output(*words, files=None):
    done = run(*words, files=files)
    assert done.returncode == 0, done.stderr
    return done.stdout


def help_section(title, *command):
    return output(*command, "--help").split(f"\n{title}:\n")[1].split("\n\n")[0]


def commands():
    return re.findall(r"^  (\w+)", output("--help").split("\nExamples:")[0], re.MULTILINE)


def flags(command):
    pairs = re.findall(r"^  (?:(-\w),|   ) (--[\w-]+)", help_section("Options", command),
                       re.MULTILINE)
    return [flag for pair in pairs for flag in pair if flag]


def command_line():
    for command in commands():
        yield f"command {command}"
        yield from (f"flag {command} {flag}" for flag in flags(command))
    statuses = output("--help").split("Exit status:")[1]
    yield from (f"exit {status}" for status in re.findall(r"\b\d+\b", statuses))


def sql_names_query():
    """What a bare SQLite has is SQLite's promise, and differs between its builds."""
    with closing(sqlite3.connect(":memory:")) as bare:
        def names(sql):
            return ", ".join(f"'{name}'" for name, in bare.execute(sql))

        return SQL_NAMES.format(
            sqlite_tables=names(RELATIONS),
            sqlite_functions=names("SELECT name FROM pragma_function_list WHERE NOT builtin"))


def sql():
    query = sql_names_query()

    def visible(prologue=""):
        rows = json.loads(output("query", TRACE, prologue + query, "--format", "json"))
        return {row["name"] for row in rows}

    always = visible()
    everything = visible("INCLUDE PERFETTO MODULE *;")
    yield from everything

    for path in ROOT.glob("sql/**/*.sql"):
        yield from (f"macro {name}" for name in
                    re.findall(r"CREATE PERFETTO MACRO ([a-z]\w*)", path.read_text()))
    for path in ROOT.glob("sql/*/**/[!_]*.sql"):
        module = ".".join(path.relative_to(ROOT / "sql").with_suffix("").parts)
        added = visible(f"INCLUDE PERFETTO MODULE {module};") - always
        yield from (f"module {module} gives {name.split('.')[0]}" for name in added)

    lister = ("-- name: lister\n-- title: Names\n"
              f"SELECT name AS location, 1 AS count, 0 AS total_ms, 0 AS max_ms FROM ({query})")
    report = json.loads(output("analyze", TRACE, "--json",
                               files={".lagmap/detectors/lister.sql": lister}))
    rows, = (entry["rows"] for entry in report["detectors"] if entry["name"] == "lister")
    yield from (f"for detectors: {row['location']}" for row in rows
                if row["location"] not in everything)


def detectors():
    for detector in json.loads(output("analyze", TRACE, "--json"))["detectors"]:
        yield f"detector {detector['name']}"
        yield from (f"parameter {detector['name']}.{name}" for name in detector["params"])


def keys_under(path):
    """The keys that the program lists when it meets an unknown one at this place."""
    config = {"~" * 30: 1}
    for step in reversed(path):
        config = [config] if step == "[]" else {step: config}
    complaint = run("analyze", "absent", files={"lagmap.yml": json.dumps(config)})
    listed = re.search(r"unknown key '~+'.*', of (.*)", complaint.stderr)
    return re.split(", | and ", listed[1]) if listed else []


def config_keys(path=()):
    """Under a key there may be keys, a list of sections, or sections that the user names."""
    for parent in (path, (*path, "[]"), (*path, "NAME")):
        keys = keys_under(parent)
        for key in keys:
            yield "config " + ".".join((*parent, key)).replace(".[]", "[]")
            yield from config_keys((*parent, key))
        if keys:
            return


def schema_keys(root, node, path):
    if node.get("$ref", "#") != "#":  # "#" is the whole document again
        file, _, pointer = node["$ref"].partition("#/")
        whole = json.loads((ROOT / "schema" / file).read_text()) if file else root
        yield from schema_keys(whole, functools.reduce(dict.get, pointer.split("/"), whole), path)
    for name, inner in node.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from schema_keys(root, inner, f"{path}.{name}")
    for keyword, step in (("items", "[]"), ("additionalProperties", ".*")):
        if isinstance(node.get(keyword), dict):
            yield from schema_keys(root, node[keyword], path + step)
    for inner in node.get("anyOf", []) + node.get("oneOf", []) + node.get("allOf", []):
        yield from schema_keys(root, inner, path)


def printed_keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from printed_keys(item, path + "[]")
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield f"{path}.{name}"
            yield from printed_keys(inner, f"{path}.{name}")


def unschemed_documents():
    """Output that has no schema, from input that fills each of its lists."""
    app = App("dalvik").launch(10, 100).run(10, 100, MAIN).slice(20, 50, MAIN, "young GC")
    app.slice(80, 20, MAIN, "custom binder call")
    trace = {"trace": bytes(app) + b"CPU:0 [LOST 3 EVENTS]\n"}
    blocks = {"trace": Capture().generation().blocks(0, 1).miss(2).admission(3).counters()}
    for words, files in ((("probe", "trace"), trace), (("names", "trace"), trace),
                         (("domains",), CHECKOUT), (("mark",), CHECKOUT),
                         (("mark", "--remove"), CHECKOUT), (("lifecycle", "trace"), blocks)):
        yield words[0], json.loads(run(*words, "--json", files=files).stdout)
    logged, = run("probe", "absent", files={"lagmap.yml": ""}).log
    yield "run_log", logged


def json_keys():
    for path in ROOT.glob("schema/*.json"):
        schema = json.loads(path.read_text())
        yield from (f"json {key}" for key in schema_keys(schema, schema, path.name.split(".")[0]))
    for name, document in unschemed_documents():
        yield from (f"json {key}" for key in printed_keys(document, name))


def offered():
    parts = command_line, sql, detectors, config_keys, json_keys, c_api, java_api
    return {line for part in parts for line in part()}


def names_in(line):
    """The words that one page must have for the manual to show a line of the surface."""
    kind, rest = line.removeprefix("for detectors: ").split(" ", 1)
    if kind in ("command", "flag", "exit", "c", "java"):  # --help and the headers show them all
        return set()
    if kind == "module":
        return {rest.split()[0].split(".")[-1], rest.split()[-1].split("/")[0]}
    return set(re.findall(r"\w+", rest.split("/")[0])[kind == "json":][-2:]) - {"NAME"}


def shown(lines):
    paths = ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("guide/**/*.*")
    pages = [set(re.findall(r"\w+", path.read_text().lower())) for path in paths
             if path.stem not in ("architecture", "development")]
    return {line for line in lines
            if any({name.lower() for name in names_in(line)} <= page for page in pages)}


if __name__ == "__main__":
    print("\n".join(sorted(shown(offered()))))
