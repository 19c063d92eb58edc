# Zão and Coelho's features and training with Tang et al.'s max rule. For experiments: it refuses most members at a door.
version: 1
features:
  window_ms: 20
  pre_emphasis: 0.97
  filters: 26
  low_hz: 0
  high_hz: 8000
  hurst_window: raw  # three frames, with no pre-emphasis or taper
mixture:
  method: likelihood
  cepstra: 12
  hurst: true
  components: 32  # for each of white, pink and brown noise
  alpha: -6
  coloured_noise: true
  max_rule: true
budget:
  cpu_percent: 20
  memory_mib: 80
  decision_ms: 500
