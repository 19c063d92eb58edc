# Any Pi on a 32-bit system, down to the single-core Zero: mixtures only, since onnxruntime has no 32-bit Arm wheel.
extends: default
budget:
  cpu_percent: 25
  decision_ms: 500
