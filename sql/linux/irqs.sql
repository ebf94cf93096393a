-- Interrupts. A parent is the interrupt that this one preempted.

CREATE PERFETTO VIEW linux_irqs AS
SELECT s.ts, s.dur, s.name, s.id, iif(k.type = 'cpu_irq', s.parent_id, NULL) AS parent_id,
  k.type = 'cpu_softirq' AS is_soft_irq
FROM track AS k JOIN slice AS s ON s.track_id = k.id
WHERE k.type IN ('cpu_irq', 'cpu_softirq');

CREATE PERFETTO VIEW linux_hard_irqs AS
SELECT ts, dur, name, id, parent_id FROM linux_irqs WHERE NOT is_soft_irq;

CREATE PERFETTO VIEW linux_soft_irqs AS SELECT ts, dur, name, id FROM linux_irqs WHERE is_soft_irq;

-- The names of the interrupts' numbers, where the recorder listed them.
CREATE PERFETTO TABLE linux_interrupt_mapping AS
SELECT row_number() OVER () - 1 AS id, irq_id, name, 0 AS machine_id
FROM (SELECT DISTINCT irq_id, name FROM _interrupt);
