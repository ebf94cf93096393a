#!/bin/sh
# Every recording that test_kernel.py examines, made in one boot of the QEMU guest.
tracing=/sys/kernel/tracing

settings() {
	(
		cd $tracing || exit
		grep '' tracing_on buffer_size_kb per_cpu/*/buffer_size_kb trace_clock trace_options \
			set_event current_tracer saved_cmdlines_size kprobe_events \
			tracing_cpumask set_event_pid set_event_notrace_pid \
			events/sched/sched_switch/filter /proc/sys/kernel/sched_schedstats
		stat -c %u trace_marker
		ls instances
	)
}

# NAME COMMAND...: keeps its output, its status and the settings around it.
try() {
	name=$1 status=0
	shift
	echo "$name at $(cut -d ' ' -f 1 /proc/uptime) s" # shown if the script fails
	settings >"$name.before"
	"$@" >"$name.out" 2>"$name.err" || status=$?
	echo $status >"$name.status"
	settings >"$name.after"
}

# WORD FILE: until the latest background job has said it, or is gone.
await() {
	until grep -qs "$1" "$2" || ! grep -qs '^State:.[^Z]' "/proc/$!/status"; do sleep 0.3; done
}

# NAME SIGNAL: a recording that the signal ends.
interrupt() {
	lagmap record -o "$1.txt" -e sched_switch --kprobe 'nice set_user_nice state=%si:s64' &
	await recording "$1.err"
	echo 'I|1|before the signal' >$tracing/trace_marker
	kill "-$2" $!
	wait $!
}

# NAME OPTION...: two floods, with a snapshot between them.
fly() {
	flight=$1
	shift
	lagmap record -o "$flight.txt" --flight -b 16 -e task "$@" &
	await recording "$flight.err"
	planted-marker flood 1500
	echo 'I|1|first' >$tracing/trace_marker
	kill -USR1 $!
	await wrote "$flight.err"
	echo 'I|1|second' >$tracing/trace_marker
	kill -TERM $!
	wait $!
}

# Each run clears what the one before left.
kill_two() {
	# shellcheck disable=SC2016 # for the inner shell
	suicide='kill -KILL $PPID'
	lagmap record -e sched_switch --kprobe 'nice set_user_nice' -- sh -c "$suicide" || true
	cat $tracing/set_event
	lagmap record -e task --instance --kprobe 'nice set_user_nice' -- sh -c "$suicide" || true
	ls $tracing/instances
	lagmap record -e task -o killed.txt -- true
}

# The first to start is the first to end, and the other still needs what it has set.
overlap() {
	lagmap record -o overlap.txt --instance &
	await recording overlap.err
	lagmap record -o overlap-2.txt --instance -- sh -c "kill $!
		until grep -q wrote overlap.err; do sleep 0.3; done
		cat /proc/sys/kernel/sched_schedstats"
	wait
}

try doctor lagmap doctor --record
try events lagmap events
cp $tracing/available_events .

# The kernel allocates its buffer at the first use, and never gives all of it back.
try first lagmap record -o binary.pftrace -- planted-marker
try binary lagmap record -o binary.txt -- planted-marker
try text lagmap record -o text.txt --text -- planted-marker
try converted lagmap record -o text.pftrace --sample-rate 0 --text -e task -- planted-marker
try rings lagmap record -o rings.pftrace -- planted
try rings-text lagmap record -o rings.txt -e sched_switch,sched_waking,task -- planted

# On a busy host, a tick takes QEMU most of a millisecond.
try stacks lagmap record -o stacks.pftrace --sample-rate 200 -- unmarked
try when lagmap record -o when.pftrace --sample-rate 100 --flight --when 'process>400ms' -- \
	planted-marker cycles 10000 7000
try when-rings lagmap record -o when-rings.pftrace --sample-rate 100 --clock mono -b 512 \
	--when 'proc*>400ms' -- planted cycles 300 200

try presets lagmap record -o presets.pftrace --sample-rate 0 -e sched,memory,cgroup,syscalls -- sh -c \
	'mount -t cgroup2 none /sys/fs/cgroup; mkdir /sys/fs/cgroup/a; echo 1 >/proc/sys/vm/compact_memory'

# The same events in two buffers: the kernel words one, and lagmap the other.
many=sched_switch,sched_waking,sched_stat_runtime,sched_process_exec,sched_process_fork,task_newtask
many=$many,softirq_entry,signal_generate,signal_deliver,rcu_utilization,writeback_mark_inode_dirty
many=$many,hrtimer_expire_entry,locks_get_lock_context,kmalloc,mmap_lock_acquire_returned
other=$tracing/instances/other
mkdir $other
echo 0 >$other/tracing_on
echo "$many" | tr , ' ' >$other/set_event
try wording lagmap record -o our-words.txt --instance -e "$many" -- sh -c \
	"echo 1 >$other/tracing_on; sleep 9 & kill \$!; /bin/sleep 0.1; echo 0 >$other/tracing_on"
cat $other/trace >kernel-words.txt
rmdir $other

try sigint interrupt sigint INT
try killed kill_two
try overlap overlap

echo 1 >$tracing/tracing_cpumask
echo 1 2 >$tracing/set_event_pid
echo 1 >$tracing/set_event_notrace_pid
echo 'prev_pid < 0' >$tracing/events/sched/sched_switch/filter
try filtered lagmap record -o filtered.txt -e sched_switch -- sh -c \
	'taskset 1 sleep 0.01; taskset 2 sleep 0.01'
echo 3 >$tracing/tracing_cpumask
echo | tee $tracing/set_event_pid >$tracing/set_event_notrace_pid
echo 0 >$tracing/events/sched/sched_switch/filter

mkdir /full
mount -t tmpfs -o size=32k tmpfs /full
echo earlier >/full/trace.txt
try full lagmap record -o /full/trace.txt -e task -- sh -c 'planted-marker flood 1000; exec sleep 60'
grep -r '' /full >full.left

# The recorder is held up, so that it falls behind however fast the machine is.
# shellcheck disable=SC2016 # for the inner shell
burst='kill -STOP $PPID; planted-marker flood 1000; kill -CONT $PPID'
try tiny lagmap record -o tiny.txt -b 8 -e ftrace/print -- sh -c "$burst; sleep 0.3; $burst"
try tiny-text lagmap record -o tiny-text.txt -b 8 -e ftrace/print --text -- planted-marker flood 1000
try flight fly flight
try flight-text fly flight-text --text

# Someone else's probe, event and uneven buffers must all survive.
echo 'p:theirs do_sys_openat2' >$tracing/kprobe_events
echo 1 >$tracing/events/kprobes/theirs/enable
echo 2000 >$tracing/per_cpu/cpu1/buffer_size_kb
try busy lagmap record -o busy.txt -- true
# shellcheck disable=SC2016 # $arg2 is the kernel's
probe='nice set_user_nice state=$arg2:s64'
try kprobe lagmap record -o kprobe.pftrace --sample-rate 0 --force -e task --kprobe "$probe" -- \
	sh -c 'renice 7 -p $$; renice -2 -p $$'
echo 0 >$tracing/events/kprobes/theirs/enable
try refused lagmap record -o refused.txt --kprobe 'bad no_such_function' -- true

insmod /bin/ddr.ko
# shellcheck disable=SC2016 # for the inner shell
feed='for sample in "1 3" "0 0" "5 4"; do echo $sample >/sys/module/ddr/parameters/sample; done'
try ddr lagmap record -o ddr.pftrace --sample-rate 0 -e power -- sh -c "$feed"
try ddr-binary lagmap record -o ddr.txt -e ddr -- sh -c "$feed"
try ddr-text lagmap record -o ddr-text.txt -e ddr --text --kprobe "$probe" -- \
	sh -c "$feed; renice 7 -p \$\$"

mkdir -p /etc
echo 'user:x:1000:1000::/home/user:/bin/sh' >/etc/passwd
echo 'audio:x:29:user' >/etc/group
chmod a+rwx /tmp
chmod a+rx /
try user su user -c 'cd /tmp; lagmap doctor --record -q; lagmap record -o user.pftrace -- planted'
mv /tmp/user.pftrace .
echo 2 >/proc/sys/kernel/perf_event_paranoid # Debian's own 3 allows a user nothing
try user-stacks su user -c 'cd /tmp; lagmap record -o user-stacks.pftrace --sample-rate 200 -- \
	unmarked deep 1'
mv /tmp/user-stacks.pftrace .

sudo='env SUDO_UID=1000 SUDO_GID=1000 SUDO_USER=user HOME=/root USER=root'
mark="echo 'I|1|by path' >$tracing/trace_marker"
# shellcheck disable=SC2086 # several words
{
	try sudo $sudo lagmap record -o sudo.pftrace -e task -- sh -c "id
		echo \$HOME \$USER \${SUDO_UID-unset}; ls $tracing; $mark; planted-marker; planted flood 3"
	try sudo-instance $sudo lagmap record -o sudo-instance.txt -e task --instance -- sh -c "$mark"
	try as-root $sudo lagmap record -o as-root.txt -e task --as-root -- id -u
}

mkdir '/else where'
mount --move $tracing '/else where'
lagmap doctor --record >moved.out || true
umount '/else where'
lagmap doctor --record -q >unmounted.out || true
printf 'nodev\tproc\n' >/tmp/filesystems
mount --bind /tmp/filesystems /proc/filesystems
lagmap doctor --record -q >absent.out || true
