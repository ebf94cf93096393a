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
