project:
  package: com.example.app
  process: "com.example.*"
  source_root: app/src/main
  mapping: app/mapping.txt
_windows: &feed {start: {name: feed_load}, end: "feed_*"}
scenarios:
  cold_start:
    window: launch
    runner: {iterations: 10, reset_policy: none}
    detectors:
      main_thread_block: {min_slice_ms: 24}
  feed: *feed
runner:
  mode: launch
  iterations: 5
  duration_ms: 12000
  reset_policy: force-stop
  buffer_kb: 131072
  atrace_categories: [am, dalvik]
  environment: true
  sampling: false
  compose_names: false
  activity: .MainActivity
  device: emulator-5554
  command: ./scroll.sh
  gradle: ./gradlew
  gradle_task: ":benchmark:connectedCheck"
  gradle_args: [--offline]
  project_root: .
  timeout_s: 3600
detectors:
  gc_pressure: false
  slow_queries: {min_total_ms: 20}
domains:
  - {slice: feed_load, module: ":feed", hint: "Loader.kt:52"}
  - {slice: never_seen}
instrumentation: {temp_prefix: TMP_, allowed: [app/src/main, "feature/*/src/main"]}
