"""Boot Debian arm64 under qemu-system, install edgesv as docs/install.md says, and put its service through faults.

    sudo python tools/check_system.py FOLDER     # needs debootstrap, qemu-system-arm, cpio, e2fsprogs, kmod, pexpect

The guest has its own kernel, systemd, ALSA (snd-aloop) and GPIO chip, and no network. The relay's line is watched from
outside, in qemu's trace. FOLDER keeps the guest's system for the next run. Emulation proves no timing.
"""

import json
import random
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pexpect
import soundfile
from arm_root import AARCH64, PYTHON, bootstrap, call, edgesv_wheel, pip

from edgesv import create_home, enroll, read_audio
from edgesv.evaluate.synthetic import VOICES
from edgesv.export.npz import write_export
from edgesv.units import RATE_HZ

PACKAGES = "systemd,systemd-sysv,udev,dbus,kmod,sudo,procps,alsa-utils,python3-venv,libportaudio2"
KERNEL = "linux-image-arm64"
MACHINE = "-M virt -cpu cortex-a72 -smp 2 -m 1024 -nographic -nic none -no-reboot"
BOOT_MODULES = ("virtio_mmio", "virtio_blk", "crc32c_generic", "ext4")
RELAY_LINE, PROMPT = 5, "guest-ready> "
HOME = "/home/pi/.local/share/edgesv"
CONFIG = f"""\
sound: {{microphone: ",1)", loudspeaker: "null"}}
door: {{unlock_s: 10, let_recordings_open_the_door: true, any_speech_starts_an_attempt: true}}
pins: {{chip: /dev/gpiochip0, relay: {{gpio: {RELAY_LINE}, active: high}}, door_sensor: {{gpio: 6, active: low}}}}
"""
SATELLITE = f"""
import socket, sys
from wyoming.audio import AudioChunk, AudioStop
from wyoming.event import read_event, write_event
with socket.create_connection(("127.0.0.1", 10350)).makefile("rwb") as file:
    hiss = open("/mnt/hiss.raw", "rb").read()
    write_event(AudioChunk({RATE_HZ}, 2, 1, hiss + open(sys.argv[1], "rb").read() + hiss).event(), file)
    write_event(AudioStop().event(), file)
    print(read_event(file))
"""
# What Raspberry Pi OS comes with: a user in the audio and gpio groups, who may use sudo.
FIRST_BOOT = f"""#!/bin/sh -e
export PATH=/usr/sbin:/usr/bin
/debootstrap/debootstrap --second-stage
mountpoint -q /proc || mount -t proc proc /proc
depmod
groupadd --system gpio
useradd --create-home --shell /bin/bash --groups audio,gpio pi
echo 'pi ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/pi
echo "127.0.0.1 localhost $(cat /etc/hostname)" > /etc/hosts
echo 'SUBSYSTEM=="gpio", GROUP="gpio", MODE="0660"' > /etc/udev/rules.d/99-gpio.rules
mkdir -p /etc/systemd/system/serial-getty@.service.d
printf '[Service]\\nExecStart=\\nExecStart=/sbin/agetty --autologin pi %%I dumb\\n' \\
    > /etc/systemd/system/serial-getty@.service.d/login.conf
echo "PS1='{PROMPT}'; stty -echo cols 500; PATH=~/edgesv-venv/bin:\\$PATH" >> /home/pi/.profile
su pi -c 'python3 -m venv ~/edgesv-venv'
sync
echo o > /proc/sysrq-trigger
sleep 60
"""


class Guest:
    def __init__(self, folder: Path, disk: str, init: str = "/sbin/init") -> None:
        self._trace = folder / "trace"
        options = [
            *MACHINE.split(),
            *("-kernel", folder / "kernel", "-initrd", folder / "initrd"),
            *("-append", f"console=ttyAMA0 quiet panic=1 next={init}"),
            *("-trace", "pl061_set_output", "-D", self._trace),
        ]
        # The guest sees these devices in the reverse order.
        for name, more in [("kit.img", ",readonly=on")] * (disk != "new.img") + [(disk, "")]:
            options += ["-drive", f"file={folder / name},format=raw,if=none,id={name}{more}"]
            options += ["-device", f"virtio-blk-device,drive={name}"]
        self.console = pexpect.spawn("qemu-system-aarch64", list(map(str, options)), timeout=3000, encoding="latin-1")
        self.console.logfile_read = (folder / "console").open("a")
        self.console.expect_exact(PROMPT if init == "/sbin/init" else "Power down")

    def run(self, command: str) -> str:
        self.console.sendline(f"{command}; echo status=$?")
        self.console.expect(rf"status=(\d+)\s+{PROMPT}")
        if self.console.match[1] != "0":
            sys.exit(f"{command}\n{self.console.before}")
        return self.console.before.strip()

    def levels(self) -> str:
        return "".join(re.findall(rf"setting output {RELAY_LINE} to (\d)", self._trace.read_text()))

    def status(self) -> dict:
        text = self.run("edgesv status --json 2>/dev/null || echo {}")
        return json.loads(text[text.index("{") :])

    def is_listening(self) -> bool:
        return self.status().get("noise_dbfs") is not None and not self.status().get("microphone_problem", True)

    def restarts(self) -> int:
        return int(re.findall(r"NRestarts=(\d+)", self.run("systemctl --no-pager show edgesv -p NRestarts"))[0])

    def signal(self, name: str) -> None:
        self.run(f"kill -{name} $(systemctl show edgesv -p MainPID --value)")

    def plug_in(self) -> None:
        """The card, with a porch that hisses. `speak` puts the member's voice in place of one stretch of the hiss."""
        self.run("sudo modprobe snd-aloop && sudo udevadm settle && sudo mount -o ro /dev/vdb /mnt")
        feed = "while :; do if rm ~/speak 2>/dev/null; then cat /mnt/member.raw; else cat /mnt/hiss.raw; fi; done"
        self.run(f"(({feed}) | aplay -q -D plughw:Loopback,0 -f S16_LE -r {RATE_HZ} -B 1000000 2>/dev/null &)")

    def speak(self) -> None:
        wait_for("listening", self.is_listening)
        self.run("touch ~/speak")
        wait_for("the line to go high", lambda: self.levels().endswith("1"))

    def wait_for_lock(self) -> float:
        return wait_for("the line to go low", lambda: self.levels().endswith("0"))


def wait_for(what: str, condition: Callable[[], object]) -> float:
    start_s = time.monotonic()
    while not condition():
        if time.monotonic() - start_s > 300:
            sys.exit(f"waited in vain for {what}")
        time.sleep(0.2)
    return time.monotonic() - start_s


def unpack_kernel(folder: Path, root: Path) -> None:
    """With a first file system of its own, since Debian's initramfs tools are Arm programs."""
    (folder / "apt/partial").mkdir(parents=True)
    settings = ["APT::Architecture=arm64", "APT::Architectures=arm64", f"Dir::State::Lists={folder}/apt"]
    apt = [word for one in [*settings, f"Dir::Cache={folder}/apt"] for word in ("-o", one)]
    call("apt-get", *apt, "-qq", "update")
    image = re.findall(r"Depends: (\S+)", call("apt-cache", *apt, "depends", KERNEL))[0]
    call("env", "-C", folder, "apt-get", *apt, "-qq", "download", image, "busybox-static")
    for package in folder.glob("*.deb"):
        call("dpkg-deb", "--extract", package, unpacked := folder / "unpacked")
    shutil.copy(next(unpacked.glob("boot/vmlinuz-*")), folder / "kernel")
    (modules,) = unpacked.glob("lib/modules/*")
    call("depmod", "-b", unpacked, modules.name)
    needed = call("modprobe", "-a", "-d", unpacked, "-S", modules.name, "--show-depends", *BOOT_MODULES)
    (early := folder / "early/root").mkdir(parents=True)
    names = [Path(shutil.copy(file, early.parent)).name for file in dict.fromkeys(re.findall(r"insmod (\S+)", needed))]
    shutil.copy(unpacked / "bin/busybox", early.parent)
    steps = [
        *(f"insmod /{name}" for name in names),
        *(
            "mkdir -p /dev",
            "mount -t devtmpfs dev /dev",
            "mount -t ext4 /dev/vda /root",
            "mount -o move /dev /root/dev",
        ),
    ]
    script = "".join(f"/busybox {step}\n" for step in steps)
    (early.parent / "init").write_text(f"#!/busybox sh\n{script}exec /busybox switch_root /root $next\n")
    (early.parent / "init").chmod(0o755)
    call("env", "-C", early.parent, "sh", "-c", "find . | cpio --quiet -o -H newc > ../initrd")
    shutil.move(unpacked / "lib/modules", root / "usr/lib")


def make_system(folder: Path) -> None:
    if (folder / "system.img").exists():
        return
    bootstrap(root := folder / "root", PACKAGES)
    unpack_kernel(folder, root)
    (root / "first-boot").write_text(FIRST_BOOT)
    (root / "first-boot").chmod(0o755)
    call("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "new.img", "3G")
    Guest(folder, "new.img", "/first-boot").console.close()
    (folder / "new.img").rename(folder / "system.img")


def make_kit(kit: Path) -> None:
    """A second disk: the wheels, a member enrolled on another machine, and the porch's sounds."""
    pip("download", *AARCH64, "--dest", kit, edgesv_wheel(kit))
    enroll(home := create_home(kit / "laptop"), "Ann", [VOICES / "voice-a.ogg"])
    write_export(home, kit / "door.npz")
    (kit / "satellite.py").write_text(SATELLITE)
    (kit / "config.yaml").write_text(CONFIG)
    for name, wave in (("hiss", np.zeros(RATE_HZ)), ("member", read_audio(VOICES / "voice-a.ogg")[: 4 * RATE_HZ])):
        hiss = 0.001 * np.random.default_rng(0).standard_normal(len(wave))
        soundfile.write(kit / f"{name}.raw", wave + hiss, RATE_HZ, "PCM_16")
    call("chmod", "-R", "a+rX", kit)
    call("mke2fs", "-q", "-F", "-t", "ext4", "-O", "^has_journal", "-d", kit, kit.with_suffix(".img"), "500M")
    shutil.rmtree(kit)


def install(guest: Guest) -> None:
    guest.plug_in()
    guest.run("pip install -q --no-index --no-compile --find-links /mnt 'edgesv[confirm,door,serve]'")
    guest.run(f"edgesv init --from /mnt/door.npz && cp /mnt/config.yaml {HOME}/config.yaml")
    print(guest.run("edgesv doctor || true"))
    guest.run("edgesv test-relay")
    assert guest.levels().endswith("010"), guest.levels()
    guest.run("edgesv install-service && sync")
    print(f"installed by an ordinary user, on Python {PYTHON}; test-relay pulsed the line", flush=True)


def faults(guest: Guest) -> None:
    wait_for("deafness", lambda: guest.status().get("microphone_problem"))
    assert "01" not in guest.levels(), "the line rose during the boot"
    guest.plug_in()
    guest.speak()
    print(f"a cold boot, then a late sound card: a voice raised the line for {guest.wait_for_lock():.0f} s", flush=True)
    for name in ("KILL", "STOP"):
        guest.speak()
        guest.signal(name)
        print(f"SIG{name} in mid-pulse: the line fell after {guest.wait_for_lock():.0f} s", flush=True)
        time.sleep(10)
    wait_for("listening", guest.is_listening)
    before = guest.restarts()
    guest.signal("STOP")
    wait_for("the watchdog", lambda: guest.restarts() > before)
    assert "Watchdog timeout" in guest.run("sudo journalctl --no-pager -u edgesv")
    guest.speak()
    print("the watchdog restarted a hung daemon, which then opened", flush=True)


def serve(guest: Guest) -> None:
    """Nothing listens upstream, so an error from there shows that a command was passed on."""
    guest.run("edgesv install-service --upstream tcp://127.0.0.1:10300")
    assert "UpstreamError" in guest.run("python /mnt/satellite.py /mnt/member.raw")
    assert "transcript" in guest.run("python /mnt/satellite.py /mnt/hiss.raw")
    guest.run("systemctl is-active edgesv && sudo systemctl disable --now edgesv-serve")
    print("beside the door, the hardened `serve` unit passed on a member's command, and not a hiss", flush=True)


def power_cut(folder: Path, guest: Guest) -> Guest:
    """In mid-pulse, while another process writes people and log entries as fast as it can."""
    writes = (
        "import edgesv, edgesv.store.log as l, edgesv.store.access as a; h = edgesv.Home(); p, g = h.people(), h.log();"
        " [(p.set_access('Ann', a.Access()), g.append(l.Entry('x'))) for _ in range(10**6)]"
    )
    count = "edgesv log --event unlock --json | wc -l"
    guest.wait_for_lock()
    unlocks = int(guest.run(count))
    guest.speak()
    guest.run(f'(python -c "{writes}" &); until edgesv log --event x --last 1 | grep -q x; do :; done')
    time.sleep(random.random())
    guest.console.kill(9)
    guest.console.wait()
    guest = Guest(folder, "run.img")
    guest.plug_in()
    guest.run("edgesv backup ~/after.zip")  # which checks every file
    assert int(guest.run(count)) == unlocks + 1
    guest.speak()
    print("after a power cut during writes, every file is whole, the unlock is logged, and it opens", flush=True)
    return guest


def main(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / "system.img").exists():
        sys.exit(f"{folder}: not empty, and not finished by this tool; choose a new folder")
    make_system(folder)
    make_kit(folder / "kit")
    call("cp", "--sparse=always", folder / "system.img", folder / "run.img")
    install(guest := Guest(folder, "run.img"))
    guest.console.sendline("sudo poweroff")
    guest.console.expect(pexpect.EOF)
    faults(guest := Guest(folder, "run.img"))
    for _ in range(2):
        guest = power_cut(folder, guest)
    serve(guest)
    guest.console.close(force=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve()) if sys.argv[1:] else sys.exit(__doc__)
