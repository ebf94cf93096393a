-- Slices that have the same names and categories from their root down.

INCLUDE PERFETTO MODULE slices.hierarchy;

CREATE PERFETTO TABLE _slice_stack AS
SELECT *
FROM _operate!(('hash_paths', 0, _tree_input!(_text_hash(category, name), slice)),
  (slice_of_stack, hash), ());

-- A stack_id is the same in every trace. The parent_stack_id of a root is 0.
CREATE PERFETTO VIEW slice_with_stack_id AS
SELECT _plain_slice_columns!(), thread_instruction_count, thread_instruction_delta,
  own.hash AS stack_id, coalesce(above.hash, 0) AS parent_stack_id
FROM slice
JOIN _slice_stack AS own ON own.slice_of_stack = id
LEFT JOIN _slice_stack AS above ON above.slice_of_stack = parent_id;

-- The slices of a stack, each with its ancestors.
CREATE PERFETTO FUNCTION ancestor_slice_by_stack(stack_hash LONG) RETURNS _table_of_slices!() AS
SELECT a.*
FROM _slice_stack AS s CROSS JOIN _slice_ancestor_and_self(s.slice_of_stack) AS a
WHERE s.hash = $stack_hash
ORDER BY a.id;

-- The slices of a stack, each with its descendants.
CREATE PERFETTO FUNCTION descendant_slice_by_stack(stack_hash LONG) RETURNS _table_of_slices!() AS
SELECT d.*
FROM _slice_stack AS s CROSS JOIN _slice_descendant_and_self(s.slice_of_stack) AS d
WHERE s.hash = $stack_hash
ORDER BY d.id;
