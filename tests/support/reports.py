"""Builds saved reports, traces to make real ones from, and checks documents against the schemas."""
import functools
import json
import statistics

import jsonschema

from support.case import ROOT
from support.systrace import Systrace, Thread

APP = Thread("com.example.app", 100, 100)
WORKER = Thread("worker", 101, 100)


def app_trace(load_ms=80, name="load"):
    """The main thread runs one slice; then a worker runs for 70 ms with none."""
    trace = Systrace().run(1000, load_ms + 20, APP).slice(1010, load_ms, APP, name)
    return trace.run(1100 + load_ms, 70, WORKER)


def spread(values):
    return {"min": min(values), "max": max(values), "values": list(values)}


def row(location, values, **more):
    return {"location": location, "count": 1, "total_ms": statistics.median(values),
            "max_ms": max(values), "detail": None, "places": [],
            "runs": f"{len(values)}/{len(values)}", "spread": spread(values)} | more


def detector(*rows, name="slow", **more):
    return {"name": name, "status": "fired" if rows else "clean", "title": "Slow things",
            "params": {"min_ms": 16}, "identity": ["location"], "rows": list(rows),
            "below": []} | more


def window(values, **more):
    unset = {"glob": None, "matched": None}
    return {"dur_ms": statistics.median(values), "spread": spread(values), "launch": False,
            "start": unset, "end": unset, "budget": None, "startup": None} | more


def startup(values, **more):
    return {"type": "cold", "package": APP.name, "dur_ms": statistics.median(values),
            "reasons": {"Running": statistics.median(values)}, "spread": spread(values),
            "start_offset_ms": 0, "end_offset_ms": 0} | more


def environment(**more):
    return {"cpu_mhz": None, "max_temp_c": None, "throttled": None, "min_free_mb": None,
            "sampling": None, "compose_names": False} | more


def report(*detectors, runs=5, **more):
    return {"schema": 1, "kind": "report", "version": "0.1.0",
            "traces": [f"run{i}" for i in range(runs)], "runs": runs, "scenario": None,
            "process": {"name": APP.name, "pid": APP.pid, "chosen_by": "busiest"}, "config": None,
            "warnings": [], "data_loss": [], "window": window([1000] * runs),
            "environment": environment(), "markers": [], "markers_absent": [],
            "detectors": list(detectors)} | more


def closed(schema):
    """The schemas let readers ignore unknown keys, but lagmap must write none, rows apart."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    is_record = "type" in schema and "properties" in schema and "places" not in schema["properties"]
    shut = {"additionalProperties": False} if is_record else {}
    return shut | {key: closed(value) for key, value in schema.items()}


@functools.cache
def validator(kind):
    """The schemas refer to each other by the names of their files."""
    schemas = {path.name: closed(json.loads(path.read_text()))
               for path in (ROOT / "schema").iterdir()}
    schema = schemas[f"{kind}.schema.json"]
    resolver = jsonschema.RefResolver(f"{kind}.schema.json", schema, store=schemas)
    return jsonschema.Draft202012Validator(schema, resolver=resolver)


def validate(document):
    """Returns the document, which must keep to the schema of its kind."""
    validator(document["kind"]).validate(document)
    return document
