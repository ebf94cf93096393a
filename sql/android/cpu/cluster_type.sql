-- Whether each CPU is a little, a medium or a big one.

-- Clusters are numbered by rising capacity. With one, or with more than four, none has a type.
CREATE PERFETTO TABLE android_cpu_cluster_mapping AS
SELECT ucpu, cpu,
  CASE
    WHEN clusters NOT BETWEEN 2 AND 4 THEN NULL
    WHEN cluster_id = 0 THEN 'little'
    WHEN cluster_id = clusters - 1 THEN 'big'
    WHEN cluster_id < clusters THEN 'medium'
  END AS cluster_type
FROM cpu CROSS JOIN (SELECT count(DISTINCT cluster_id) AS clusters FROM cpu);
