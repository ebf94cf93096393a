-- The kernel's own threads: kthreadd, which is pid 2, and its children. In a container, pid 2 is
-- some other program.

CREATE PERFETTO TABLE linux_kernel_threads AS
WITH kthreadd AS (
  SELECT upid FROM process WHERE pid = 2 AND coalesce(instr(nullif(name, ''), 'kthreadd'), 1)
)
SELECT p.upid, t.utid, p.pid, t.tid, p.name AS process_name, t.name AS thread_name, p.machine_id
FROM process AS p
JOIN thread AS t USING (upid)
WHERE p.upid IN kthreadd OR p.parent_upid IN kthreadd;
