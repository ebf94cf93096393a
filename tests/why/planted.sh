#!/bin/sh
# Records every scene of planted.c with the defaults, in one boot of the QEMU guest.
ip link set lo up

stty -F /dev/ttyS0 -opost
echo 1 >/proc/irq/4/smp_affinity # that port's

until [ -b /dev/nvme0n1 ]; do sleep 0.1; done
mkswap /dev/nvme0n1
swapon /dev/nvme0n1
echo 0 >/proc/sys/vm/page-cluster # a read for each page
mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/cache

for scene in storm spinlock convoy file_lock loopback swap; do
	lagmap record -o $scene.pftrace -- planted $scene
done

# Reads that bypass the cache and a synced file, without the events that flag a wait as I/O.
swapoff /dev/nvme0n1
mke2fs /dev/nvme0n1 >/dev/null
mkdir /mnt
mount -t ext4 /dev/nvme0n1 /mnt
work='dd if=/dev/nvme0n1 of=/dev/null bs=8k count=30 iflag=direct
      dd if=/dev/zero of=/mnt/file bs=4k count=1 conv=fsync'
lagmap record -o disk.pftrace --sample-rate 0 -e 'sched_switch,sched_waking,task/*,storage' \
	-- sh -c "$work"

# The same as the kernel itself prints it.
cd /sys/kernel/tracing || exit
for events in sched/sched_switch sched/sched_waking block ext4; do echo 1 >events/$events/enable; done
echo 1 >options/record-tgid
echo global >trace_clock # the default may differ between CPUs
echo 1 >tracing_on
sh -c "$work"
echo 0 >tracing_on
cat trace >/out/disk.txt
