-- Slices' names without the parts that differ from one to the next, so that they can be grouped.

INCLUDE PERFETTO MODULE android._text;

-- Names that are cut after one of these beginnings. The longest that fits decides.
CREATE PERFETTO TABLE _name_stems AS
SELECT column1 AS stem, column1 || ' <...>' AS name
FROM (VALUES
  ('AssetLoader:'), ('AssetManager::OpenAsset'), ('AssetManager::OpenNonAsset'),
  ('AssetManager::OpenXmlAsset'), ('deliverInputEvent'),
  ('enqueueDispatchEntryAndStartDispatchCycleLocked'), ('Layers:'), ('LoadApkAssets'),
  ('LoadApkAssetsFd'), ('monitor contention with'), ('openTypedAssetFile'),
  ('prepareDispatchCycleLocked'), ('relayoutWindow'), ('requested config :'),
  ('SuspendThreadByThreadId'), ('UNSOL_SIGNAL_STRENGTH'), ('updateUidStateUL'))
UNION ALL
SELECT column1, column1 || '<...>'
FROM (VALUES
  ('atc'), ('cpuhp'), ('InputConsumer processing on ClientState'), ('launchingActivity#'))
UNION ALL
SELECT column1, column1
FROM (VALUES
  ('Choreographer#doFrame'), ('DrawFrames'), ('JIT compiling'), ('Open dex file'),
  ('Open oat file'), ('OpenDexFilesFromOat'), ('Texture upload'), ('VdexFile'))
UNION ALL
VALUES
  ('android.os.Handler: kotlinx.coroutines', 'CoroutineContinuation'),
  ('GC: Wait For', 'Garbage Collector'), ('uid=', 'uid = <...>'), ('wakeupap=', 'wakeupap = <...>');

-- Names that speak of a vsync are full of times and ids. The first rule that matches decides.
CREATE PERFETTO TABLE _vsync_name_rules AS
SELECT column1 AS name_glob,
  coalesce(column2, trim(column1, '*') || ' <...>') AS name
FROM (VALUES
  ('beginFrame*', NULL), ('frameIsEarly*', NULL), ('*vsync*in*', 'vsync in <...>'),
  ('present for*vsyncIn*', 'present for vsync in <...>'),
  ('wait for earliest present time*', 'wait for earliest present time <vsync>'),
  ('present for Common Panel*', 'present for Common Panel'),
  ('frameTimelineInfo*', NULL), ('*setFrameTimelineInfo*', NULL),
  ('*AChoreographer_vsyncCallback*', NULL),
  ('unsync-vsync-id=* isSfChoreo=false', 'unsync-vsync-id=<...> isSfChoreo=false'),
  ('unsync-vsync-id=* isSfChoreo=true', 'unsync-vsync-id=<...> isSfChoreo=true'),
  ('Discarding old vsync*', 'Discarding old vsync'), ('setDisplayModePtr*', 'setDisplayModePtr'),
  ('adjusting vsync by*', NULL), ('Not-Adjusting vsync by*', NULL),
  ('dropping stale frameNumber*', NULL),
  ('Sensor event from com.google.sensor.camera_vsync*', NULL), ('*DisplayInfo*', NULL),
  ('FT#*', 'FT#FrameTrackerEvent'), ('*isVsyncValid*', NULL), ('onHardwareVsyncRequest*', NULL),
  ('onComposerHalVsync*', NULL), ('*lastVsyncDelta*', 'lastVsyncDelta=<...>'),
  ('mLastCommittedVsync in*', NULL));

-- A number has two or more hexadecimal digits. It follows "0x", or begins with a decimal digit, or
-- begins a word and holds one.
CREATE PERFETTO MACRO _hide_numbers(name Expr) RETURNS Expr AS
regexp_replace_simple($name,
  '(?i)(?:(?<=0x)|(?=\d)|(?<![a-z\d])(?=[a-f]+\d))[a-f\d]{2,}', '<num>');

-- A class's name without its inner classes and lambdas.
CREATE PERFETTO MACRO _handler_of(class Expr) RETURNS Expr AS
'Handler: ' || _hide_numbers!(str_split($class, '$', 0));

-- A name that no rule knows only loses its numbers. That of a statsd atom says which it is.
CREATE PERFETTO FUNCTION android_standardize_slice_name(name STRING) RETURNS STRING AS
SELECT coalesce(
  (SELECT name FROM _name_stems
   WHERE stem BETWEEN substr($name, 1, 3) AND $name AND instr($name, stem) = 1
   ORDER BY stem DESC LIMIT 1),
  CASE
    WHEN $name GLOB 'Lock contention on* (*' THEN str_split($name, '(', 0) || '<...>'
    WHEN $name GLOB 'drawLayer [[]*]*' THEN str_split($name, ']', 0) || ']'
    WHEN $name GLOB 'Transaction (Thread-*, *)' THEN 'Transaction (Thread-<...>, <...>)'
    WHEN $name GLOB 'Transaction (*, *)' THEN str_split($name, ',', 0) || ', <...>)'
    WHEN $name GLOB 'Wakelock(epoll[dm]*'
      THEN substr($name, 1, 15) || '<...>' || coalesce(':' || _text_after!($name, ':'), '')
    WHEN $name GLOB '/data/app*.apk' THEN 'APK load'
    WHEN $name GLOB 'StatsPull-*' THEN $name
    WHEN instr($name, 'AssetInputStream') THEN 'AssetInputStream'
    WHEN instr($name, 'AssetLoader:') THEN 'AssetLoader: <...>'
    WHEN instr($name, 'Cellular_data') THEN 'Cellular_data <...>'
    WHEN instr($name, 'GET_ACTIVITY_INFO ModemActivityInfo')
      THEN '<...>GET_ACTIVITY_INFO ModemActivityInfo <...>'
    WHEN instr($name, 'GET_CELL_INFO_LIST') THEN '<...> GET_CELL_INFO_LIST <...>'
    WHEN instr($name, 'VOICE_REGISTRATION_STATE') THEN '<...> VOICE_REGISTRATION_STATE <...>'
    WHEN instr($name, 'DATA_REGISTRATION_STATE') THEN '<...> DATA_REGISTRATION_STATE <...>'
    WHEN $name GLOB '[0-9]* *:*' AND _text_between!($name, ' ', ':') IN ('Alarm', 'Sensor', 'Wifi')
      THEN _text_between!($name, ' ', ':') || ': <...>'
    WHEN $name GLOB '* SurfaceView*(BLAST)#*'
      THEN 'SurfaceView' || _text_between!($name, ' SurfaceView', '#')
    WHEN $name GLOB '*Handler: *$*' OR $name GLOB '*.*.*: *$*'
      THEN _handler_of!(_text_after!($name, ': '))
    WHEN $name GLOB '*.*$*: #*' THEN _handler_of!($name)
    WHEN instr($name, 'vsync')
      THEN (SELECT name FROM _vsync_name_rules WHERE $name GLOB name_glob)
  END,
  _hide_numbers!($name));
