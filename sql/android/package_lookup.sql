-- The name of the package or system service that an Android uid stands for.

-- The ids that the platform fixes, in its android_filesystem_config.h.
CREATE PERFETTO TABLE _system_uids AS
SELECT column1 AS app_id, 'AID_' || column2 AS name
FROM (VALUES
  (0, 'ROOT'), (1000, 'SYSTEM_USER'), (1001, 'RADIO'), (1002, 'BLUETOOTH'), (1003, 'GRAPHICS'),
  (1004, 'INPUT'), (1005, 'AUDIO'), (1006, 'CAMERA'), (1007, 'LOG'), (1008, 'COMPASS'),
  (1009, 'MOUNT'), (1010, 'WIFI'), (1011, 'ADB'), (1012, 'INSTALL'), (1013, 'MEDIA'),
  (1014, 'DHCP'), (1015, 'SDCARD_RW'), (1016, 'VPN'), (1017, 'KEYSTORE'), (1018, 'USB'),
  (1019, 'DRM'), (1020, 'MDNSR'), (1021, 'GPS'), (1022, 'UNUSED1'), (1023, 'MEDIA_RW'),
  (1024, 'MTP'), (1025, 'UNUSED2'), (1026, 'DRMRPC'), (1027, 'NFC'), (1028, 'SDCARD_R'),
  (1029, 'CLAT'), (1030, 'LOOP_RADIO'), (1031, 'MEDIA_DRM'), (1032, 'PACKAGE_INFO'),
  (1033, 'SDCARD_PICS'), (1034, 'SDCARD_AV'), (1035, 'SDCARD_ALL'), (1036, 'LOGD'),
  (1037, 'SHARED_RELRO'), (1038, 'DBUS'), (1039, 'TLSDATE'), (1040, 'MEDIA_EX'),
  (1041, 'AUDIOSERVER'), (1042, 'METRICS_COLL'), (1043, 'METRICSD'), (1044, 'WEBSERV'),
  (1045, 'DEBUGGERD'), (1046, 'MEDIA_CODEC'), (1047, 'CAMERASERVER'), (1048, 'FIREWALL'),
  (1049, 'TRUNKS'), (1050, 'NVRAM'), (1051, 'DNS'), (1052, 'DNS_TETHER'),
  (1053, 'WEBVIEW_ZYGOTE'), (1054, 'VEHICLE_NETWORK'), (1055, 'MEDIA_AUDIO'),
  (1056, 'MEDIA_VIDEO'), (1057, 'MEDIA_IMAGE'), (1058, 'TOMBSTONED'), (1059, 'MEDIA_OBB'),
  (1060, 'ESE'), (1061, 'OTA_UPDATE'), (1062, 'AUTOMOTIVE_EVS'), (1063, 'LOWPAN'), (1064, 'HSM'),
  (1065, 'RESERVED_DISK'), (1066, 'STATSD'), (1067, 'INCIDENTD'), (1068, 'SECURE_ELEMENT'),
  (1069, 'LMKD'), (1070, 'LLKD'), (1071, 'IORAPD'), (1072, 'GPU_SERVICE'),
  (1073, 'NETWORK_STACK'), (1074, 'GSID'), (1075, 'FSVERITY_CERT'), (1076, 'CREDSTORE'),
  (1077, 'EXTERNAL_STORAGE'), (1078, 'EXT_DATA_RW'), (1079, 'EXT_OBB_RW'), (1080, 'CONTEXT_HUB'),
  (1081, 'VIRTMANAGER'), (1082, 'ARTD'), (1083, 'UWB'), (1084, 'THREAD_NETWORK'),
  (1085, 'DICED'), (1086, 'DMESGD'), (1087, 'JC_WEAVER'), (1088, 'JC_STRONGBOX'),
  (1089, 'JC_IDENTITYCRED'), (1090, 'SDK_SANDBOX'), (1091, 'SECURITY_LOG_WRITER'),
  (1092, 'PRNG_SEEDER'), (1093, 'UPROBESTATS'), (2000, 'SHELL'), (2001, 'CACHE'), (2002, 'DIAG'),
  (9999, 'NOBODY'));

-- Of packages that share a uid, Play services is the likeliest to be meant, and a provider the
-- least. Each user has a range of 100,000 uids.
CREATE PERFETTO TABLE _package_of_app_id AS
SELECT app_id, package_name
FROM (
  SELECT uid % 100000 AS app_id, package_name,
    row_number() OVER (PARTITION BY uid % 100000
      ORDER BY package_name != 'com.google.android.gms',
        package_name GLOB 'com.android.providers.*', id) AS rank
  FROM package_list
)
WHERE rank = 1 AND app_id >= 10000;

-- "uid=N" for one that is not known.
CREATE PERFETTO FUNCTION android_package_lookup(uid LONG) RETURNS STRING AS
SELECT coalesce(
  (SELECT name FROM _system_uids WHERE app_id = $uid % 100000),
  CASE $uid % 100000 / 10000 WHEN 5 THEN 'SHARED_GID' WHEN 9 THEN 'ISOLATED_UID' END,
  (SELECT package_name FROM _package_of_app_id WHERE app_id = $uid % 100000),
  'uid=' || $uid);
