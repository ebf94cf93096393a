-- The kernel's own threads: kthreadd, which is pid 2, and its children.

CREATE PERFETTO TABLE linux_kernel_threads AS
SELECT p.upid, t.utid, p.pid, t.tid, p.name AS process_name, t.name AS thread_name, p.machine_id
FROM process AS p
JOIN thread AS t USING (upid)
WHERE p.pid = 2 OR p.parent_upid IN (SELECT upid FROM process WHERE pid = 2);
