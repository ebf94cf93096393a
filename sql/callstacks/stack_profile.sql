-- Call stacks as a tree of functions, in which an inlined one has a node of its own.

INCLUDE PERFETTO MODULE intervals._operators;

-- A frame's symbols have consecutive ids, innermost first.
CREATE PERFETTO TABLE _symbol_set AS
SELECT symbol_set_id, count(*) AS size, min(id) AS innermost
FROM stack_profile_symbol
GROUP BY symbol_set_id;

-- A callsite's nodes have consecutive ids too, outermost first.
CREATE PERFETTO TABLE _callsite_nodes AS
SELECT c.id, c.parent_id, c.frame_id, coalesce(s.size, 1) AS size, s.innermost,
  sum(coalesce(s.size, 1)) OVER (ORDER BY c.id) - 1 AS last_node
FROM stack_profile_callsite AS c
CROSS JOIN stack_profile_frame AS f ON f.id = c.frame_id
LEFT JOIN _symbol_set AS s USING (symbol_set_id);

CREATE PERFETTO TABLE _frame_name AS
SELECT id, coalesce(deobfuscated_name, demangle(name), name, 'unknown') AS name, mapping
FROM stack_profile_frame;

CREATE PERFETTO TABLE _callstack_spc_forest AS
SELECT c.last_node - coalesce(s.id - c.innermost, 0) AS id,
  iif(s.id - c.innermost < c.size - 1, c.last_node - (s.id - c.innermost) - 1, p.last_node)
    AS parent_id,
  coalesce(demangle(s.name), s.name, f.name) AS name, f.mapping AS mapping_id, s.source_file,
  s.line_number, s.inlined, c.id AS callsite_id,
  s.id IS c.innermost AS is_leaf_function_in_callsite_frame
FROM _callsite_nodes AS c
CROSS JOIN _frame_name AS f ON f.id = c.frame_id
LEFT JOIN _callsite_nodes AS p ON p.id = c.parent_id
LEFT JOIN stack_profile_symbol AS s ON s.id BETWEEN c.innermost AND c.innermost + c.size - 1
ORDER BY 1;

-- (id, parent_id, name, mapping_name, source_file, line_number, self_count, cumulative_count) of
-- the nodes on the stacks of samples, which have a callsite_id.
CREATE PERFETTO MACRO _callstack_summary(samples TableOrSubquery) RETURNS TableOrSubquery AS (
  WITH
    _leaves AS MATERIALIZED (
      SELECT c.last_node AS id, count(*) AS self_count
      FROM $samples AS s CROSS JOIN _callsite_nodes AS c ON c.id = s.callsite_id
      GROUP BY 1
    ),
    _counted AS (SELECT * FROM _callstack_spc_forest LEFT JOIN _leaves USING (id))
  SELECT f.id, f.parent_id, f.name, m.name AS mapping_name, f.source_file, f.line_number,
    coalesce(l.self_count, 0) AS self_count, t.total AS cumulative_count
  FROM _operate!(('sum_subtrees', 0, _tree_input!(self_count, _counted)), (id, total), ()) AS t
  CROSS JOIN _callstack_spc_forest AS f USING (id)
  LEFT JOIN _leaves AS l USING (id)
  LEFT JOIN stack_profile_mapping AS m ON m.id = f.mapping_id
  WHERE t.total > 0
);
