-- The package that each process runs.

INCLUDE PERFETTO MODULE linux.threads;

-- SDK sandboxes and shared code caches have uids at a fixed distance from their app's.
CREATE PERFETTO TABLE _process_app_uid AS
SELECT upid, name,
  iif(android_appid BETWEEN 20000 AND 39999, 10000 + android_appid % 10000, android_appid) AS uid
FROM process;

-- Where packages share a uid, and for isolated processes, whose uid tells nothing, the package is
-- the one with the longest name that the process's begins with.
CREATE PERFETTO TABLE _process_package AS
WITH candidate AS (
  SELECT a.upid, k.id, k.package_name
  FROM _process_app_uid AS a JOIN package_list AS k USING (uid)
  WHERE instr(a.name, k.package_name) = 1
    OR NOT EXISTS (SELECT 1 FROM package_list AS other WHERE other.uid = k.uid AND other.id != k.id)
  UNION ALL
  SELECT a.upid, k.id, k.package_name
  FROM _process_app_uid AS a CROSS JOIN package_list AS k
  WHERE a.uid BETWEEN 90000 AND 99999 AND instr(a.name, k.package_name) = 1
)
SELECT upid, id AS package_id, max(length(package_name)) AS name_length
FROM candidate
GROUP BY upid;

CREATE PERFETTO FUNCTION android_is_kernel_task(upid LONG) RETURNS BOOL AS
SELECT EXISTS (SELECT 1 FROM linux_kernel_threads WHERE upid = $upid);

-- The kernel keeps 15 bytes of a name; the command line may have all of it. The list of users,
-- which has their types, is not read.
CREATE PERFETTO TABLE android_process_metadata AS
SELECT p.upid, p.pid,
  iif(length(p.name) = 15
      AND (substr(p.cmdline, -15) = p.name
        OR p.cmdline IN ('zygote', 'zygote64', '<pre-initialized>')),
    p.cmdline, p.name) AS process_name,
  p.android_appid AS uid,
  (SELECT 1 FROM package_list WHERE uid = a.uid LIMIT 1 OFFSET 1) AS shared_uid,
  p.android_user_id AS user_id, NULL AS user_type, k.package_name, k.version_code, k.debuggable,
  p.upid IN (SELECT upid FROM linux_kernel_threads) AS is_kernel_task
FROM process AS p
CROSS JOIN _process_app_uid AS a USING (upid)
LEFT JOIN _process_package AS chosen USING (upid)
LEFT JOIN package_list AS k ON k.id = chosen.package_id;
