#!/bin/sh
# Records a shell pipeline once and saves it as text and as both versions of trace.dat.
# `make test-recordings` runs this in a QEMU guest.
tracing=/sys/kernel/tracing

mark() {
	echo "$1" >$tracing/trace_marker
}

echo 0 >$tracing/tracing_on
echo 1 >$tracing/options/record-tgid
echo sched_switch sched_waking sched_wakeup_new sched_process_fork sched_process_exec \
	sched_process_exit sched_process_free 'task:*' 'irq:*' workqueue_execute_start \
	workqueue_execute_end cpu_idle >$tracing/set_event

echo 1 >$tracing/tracing_on
mark "S|$$|job|7"
for round in 1 2 3; do
	mark "B|$$|round $round"
	head -c 100000 /dev/urandom | gzip | md5sum
	mark "E|$$"
	mark "C|$$|rounds|$round"
done
mark "F|$$|job|7"
sleep 0.1 # tasks are freed a few ticks after they exit
echo 0 >$tracing/tracing_on

gzip -9 <$tracing/trace >pipeline.txt.gz

# Of the kernel's symbols, which would be most of the file, keep those that the trace names.
tr -cs 'a-z0-9_' '\n' <$tracing/trace | sort -u >/tmp/words
awk 'NR == FNR { named[$1]; next } $3 in named' /tmp/words /proc/kallsyms >/tmp/kallsyms
mount --bind /tmp/kallsyms /proc/kallsyms

trace-cmd extract -o /tmp/trace.dat
trace-cmd convert -i /tmp/trace.dat -o pipeline-v7.dat --file-version 7 --compression zstd
trace-cmd convert -i /tmp/trace.dat -o pipeline-v6.dat --file-version 6 --compression none
gzip -9 pipeline-v6.dat
