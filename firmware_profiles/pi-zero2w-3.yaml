# Pi Zero 2 W and Pi 3 on a 64-bit system: Cortex-A53 cores, and as little as 512 MB of memory.
extends: default
confirm_model: campplus
budget:
  cpu_percent: 15
  memory_mib: 170
  decision_ms: 1500
