-- Slices that have the same names and categories from their root down.

INCLUDE PERFETTO MODULE slices.hierarchy;

CREATE PERFETTO TABLE _slice_stack AS
SELECT *
FROM _operate!(('hash_paths', 0, _tree_input!(_text_hash(category, name), slice)),
  (id, stack_id), ());

-- A stack_id is the same in every trace. The parent_stack_id of a root is 0.
CREATE PERFETTO VIEW slice_with_stack_id AS
SELECT _plain_slice_columns!(), thread_instruction_count, thread_instruction_delta, stack_id,
  coalesce((SELECT stack_id FROM _slice_stack WHERE id = slice.parent_id), 0) AS parent_stack_id
FROM slice JOIN _slice_stack USING (id);

-- The slices of a stack, each with its ancestors.
CREATE PERFETTO FUNCTION ancestor_slice_by_stack(stack_hash LONG) RETURNS _table_of_slices!() AS
SELECT a.*
FROM _slice_stack AS s CROSS JOIN _slice_ancestor_and_self(s.id) AS a
WHERE s.stack_id = $stack_hash
ORDER BY a.id;

-- The slices of a stack, each with its descendants.
CREATE PERFETTO FUNCTION descendant_slice_by_stack(stack_hash LONG) RETURNS _table_of_slices!() AS
SELECT d.*
FROM _slice_stack AS s CROSS JOIN _slice_descendant_and_self(s.id) AS d
WHERE s.stack_id = $stack_hash
ORDER BY d.id;
