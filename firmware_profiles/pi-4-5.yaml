# Pi 4 and Pi 5 on a 64-bit system.
extends: default
confirm_model: campplus
budget:
  cpu_percent: 5
  memory_mib: 200
  decision_ms: 600
