# A made-up app with a made-up ANR, for docs/anr.md.
project:
  mapping: mapping.txt
