"""lagmap's benchmarks. docs/performance.md explains the method and the targets."""
