#!/bin/sh
# Records the gallery with nothing but tracefs. `make demo-trace` runs this in a QEMU guest.
tracing=/sys/kernel/tracing

echo 0 >$tracing/tracing_on
echo 1 >$tracing/options/record-tgid
echo sched_switch sched_waking sched_process_exit sched_process_free 'task:*' 'irq:*' \
	>$tracing/set_event

echo 1 >$tracing/tracing_on
gallery
echo 0 >$tracing/tracing_on

gzip -9 <$tracing/trace >gallery.trace.gz
