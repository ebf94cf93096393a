#!/bin/sh
# Records the gallery with the scheduler and interrupts. `make demo-trace` runs this in a QEMU guest.
lagmap record -o gallery.trace -- gallery
gzip -9 gallery.trace
