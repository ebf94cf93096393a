"""The benchmarks, by the name that picks each. A value is `module.function`, within bench/."""

BENCHMARKS = {
    "load": "engine.bench_load",
    "shapes": "engine.bench_shapes",
    "analyze": "engine.bench_analyze",
    "why": "why.bench_why",
    "queries": "engine.bench_queries",
    "modules": "modules.bench_modules",
    "trace-dat": "engine.bench_trace_dat",
    "repeats": "engine.bench_repeats",
    "growth": "engine.bench_growth",
    "large": "engine.bench_large",
    "convert": "engine.bench_convert",
    "cut": "engine.bench_cut",
    "sdk": "sdk.bench_sdk",
    "functions": "functions.bench_functions",
    "publish": "realtime.bench_publish",
    "lifecycle": "realtime.bench_lifecycle",
    "jvm": "jvm.bench_probes",
    "index": "source.bench_index",
    "retrace": "retrace.bench_retrace",
    "view": "view.bench_view",
}
