"""A QEMU guest with Debian's kernel, an IOMMU and the `edu` device, but with no network card."""
import os
import select
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from command import PINION

BOOT_FILES = Path(os.environ["PINION_GUEST"])
BOOT_SECONDS = 300

# Where `make coverage` wants gcov's counts. They gather in the guest's memory, which is quick.
COUNTS = os.environ.get("PINION_GUEST_COUNTS")
COUNTING = "umask 0; export GCOV_PREFIX=/run/tmp/counts GCOV_ERROR_FILE=/dev/null\n"


def share(tag, path, access=",readonly=on"):
    path = str(path).replace(",", ",,")
    return ["-virtfs",
            f"local,path={path},mount_tag={tag},security_model=none,multidevs=remap{access}"]


class GuestTest(unittest.TestCase):
    """Boots once for the class. `work` is the folder in which the guest's scripts run."""

    devices = ["edu,addr=4,dma_mask=0xffffffffffffffff"]
    iommu = "intel-iommu,intremap=on"
    options = []

    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.qemu = cls.enterClassContext(subprocess.Popen([
            "setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-accel", "tcg", "-M", "q35",
            "-cpu", "max", "-smp", "2", "-m", "2G", "-nodefaults", "-display", "none", "-no-reboot",
            "-serial", f"file:{cls.work}/console", "-serial", "stdio",
            *cls.options, "-device", cls.iommu,
            *share("root", "/"), *share("kernel", BOOT_FILES / "kernel"),
            *share("work", cls.work, ""),
            *(word for device in cls.devices for word in ("-device", device)),
            "-kernel", BOOT_FILES / "vmlinuz", "-initrd", BOOT_FILES / "initrd.cpio",
            "-append", "console=ttyS0 quiet panic=-1 intel_iommu=on no_timer_check",
        ], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))
        cls.addClassCleanup(cls.qemu.kill)
        cls.scripts = 0
        cls.answer(BOOT_SECONDS)
        if COUNTS:
            cls.guest("mkdir $GCOV_PREFIX")
            cls.addClassCleanup(cls.save_counts)

    @classmethod
    def save_counts(cls):
        cls.guest("tar -cf counts.tar -C $GCOV_PREFIX .")
        shutil.unpack_archive(cls.work / "counts.tar", Path(COUNTS, cls.work.name))

    @classmethod
    def answer(cls, seconds):
        line = select.select([cls.qemu.stdout], [], [], seconds)[0] and cls.qemu.stdout.readline()
        if not line:
            cls.qemu.kill()
            console = (cls.work / "console").read_text(errors="replace")
            raise AssertionError(f"the guest does not answer; its console has:\n{console}")
        return line

    @classmethod
    def guest(cls, script, status=0, seconds=120):
        """Runs a bash script in the guest, as root, checks its status and returns its output."""
        cls.scripts += 1
        name = f"script-{cls.scripts}"
        (cls.work / name).write_text(COUNTING + script if COUNTS else script)
        cls.qemu.stdin.write(f"{name} {seconds}\n".encode())
        actual = int(cls.answer(seconds + 60))
        output = (cls.work / f"{name}.log").read_text(errors="replace")
        if actual != status:
            raise AssertionError(f"status {actual}, not {status}, from:\n{script}\n{output}")
        return output

    @classmethod
    def build(cls, name, *arguments):
        """Builds a program on the host, where that is quick. The guest runs it as ./NAME."""
        subprocess.run([PINION, "cc", "-o", cls.work / name, *arguments], check=True)

    @classmethod
    def add_rdma_device(cls, kind):
        """Makes the device `siw0` or `rxe0`, on an interface of the guest's own at 10.9.0.1."""
        driver = {"rxe": "rdma_rxe", "siw": "siw"}[kind]
        cls.guest(f"""
            modprobe -a crc32c_generic crc32_generic dummy rdma_ucm {driver}
            ip link set lo mtu 1500 up
            ip link add d0 type dummy
            ip address add 10.9.0.1/24 dev d0
            ip link set d0 up
            rdma link add {kind}0 type {kind} netdev d0""")
