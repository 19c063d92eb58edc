# The best mixture pipeline measured. It needs no onnxruntime, so it is also the one for 32-bit systems.
version: 1
features:
  window_ms: 30
  pre_emphasis: 0.97
  filters: 96
  low_hz: 40
  high_hz: 7800
  hurst_window: shared  # pH from MFCC's own spectrum: one FFT a frame
mixture:
  method: supervector
  cepstra: 26
  hurst: false  # pH helps the max rule find speech, but made voiceprints worse in noise
  components: 64
  alpha: 0  # softer than the ordinary GMM's -1
engine: numpy  # or onnx, which measures slower
block_ms: 80
budget:  # checked on the device by `edgesv bench`
  cpu_percent: 10
  memory_mib: 80
  decision_ms: 300
