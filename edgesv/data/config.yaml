# One door's settings. Check them with `edgesv doctor`, then restart the daemon.
version: 1
false_accept_percent: 0.1  # of strangers' tries

sound:
  # microphone: USB   # part of its name (`edgesv doctor` lists them); else the system's default
  # channel: 1
  # loudspeaker: USB
  # volume_percent: 60

door:
  unlock_s: 4
  held_open_s: 60
  let_recordings_open_the_door: false  # true: no digits are asked, and a voice alone opens it
  any_speech_starts_an_attempt: false  # false: only the talk button or a passphrase does
  learn_voices: true  # voiceprints follow the answers that open the door with room to spare
  second_factor: none  # or presence, or approval; both need mqtt

pins:  # GPIO numbers. `active` is the level that unlocks, lights, or means pressed or open.
  # relay: {gpio: 17, active: high}
  # led: {gpio: 27, active: high}
  # talk_button: {gpio: 22, active: low}
  # exit_button: {gpio: 23, active: low}
  # door_sensor: {gpio: 24, active: high}

time:
  # zone: Europe/Paris   # for weekly hours; else the system's
  clock_has_battery: false  # true: trust the clock without network time

log:
  keep_days: 90
  keep_audio: false

# mqtt:
#   host: homeassistant.local
#   port: 1883   # with the next line, for Home Assistant's stock broker, which has no TLS
#   tls: false
#   username: edgesv
#   password_file: /path/to/file
