"""The vfio bus and `pinion doctor`, against Linux's VFIO and QEMU's devices."""
import re
import unittest
from pathlib import Path

from command import PINION, program, table
from guest import GuestTest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/edu"
PROGRAMS = Path(PINION).parents[1] / "tests"
EDU, TWIN_A, TWIN_B, CROWDED, NEIGHBOUR, E1000E, RNG, TAKEN = (
    f"0000:00:{slot}" for slot in "04.0 05.0 05.1 06.0 06.1 07.0 08.0 09.0".split())
REAL = f"nic0.vfio={EDU}"

# Like any user's process, it is held to limits and to files' modes, but it can read the build.
UNPRIVILEGED = "setpriv --bounding-set=-ipc_lock,-dac_override"

# Compilers are slow here, and are examined on the host. Without one, the doctor's status is 1.
DOCTOR = f"env PINION_CC=none {PINION} doctor"

DIRECTLY = "ASAN_OPTIONS=detect_leaks=0 PINION_MACHINE="

SMALL = program("PVOID block = ALLOCATE(8); if (block) ExFreePool(block);").replace(
    "pinion_boot(NULL);", "if (pinion_boot(argv[1])) return 1;")


def edu_at(address, more=""):
    return f"edu,addr={address[-4:]},dma_mask=0xffffffffffffffff{more}"


def bind(*addresses):
    return f"""
        modprobe vfio-pci
        for address in {" ".join(addresses)}; do
            cd /sys/bus/pci/devices/$address
            echo vfio-pci >driver_override
            [[ ! -e driver ]] || echo $address >driver/unbind
            echo $address >/sys/bus/pci/drivers_probe
        done
        cd /run/work
    """


def group_file(address):
    return f"/dev/vfio/$(basename $(readlink /sys/bus/pci/devices/{address}/iommu_group))"


def cure_in(message):
    return "(" + re.search("run `([^`]*)`", message)[1] + ")"


class VfioTest(GuestTest):
    """Each script costs most of a second, so these put several steps into one."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.work / "small.c").write_text(SMALL)
        cls.build("small", "-w", cls.work / "small.c")

    def refusal(self, address, cause, before=""):
        message = self.guest(f"{before} ./small nic0.vfio={address}", status=1)
        self.assertIn(f"pinion: {address}: {cause}", message)
        return message


class Vfio(VfioTest):
    devices = [edu_at(EDU), edu_at(TWIN_A, ",multifunction=on"), edu_at(TWIN_B),
               edu_at(CROWDED, ",multifunction=on"), "virtio-rng-pci,addr=6.1",
               "e1000e,addr=7,romfile=,netdev=nowhere", "virtio-rng-pci,addr=8",
               "virtio-rng-pci,addr=9"]
    options = ["-netdev", "hubport,id=nowhere,hubid=0",
               *(word for node in (0, 1) for word in (
                   "-object", f"memory-backend-ram,id=ram{node},size=1G",
                   "-numa", f"node,memdev=ram{node},cpus={node}"))]

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("edu", "-fsanitize=address,undefined", *EXAMPLE.glob("*.c"))
        cls.guest(bind(EDU, TWIN_A, TWIN_B, E1000E, RNG))

    def assert_example_passes(self, command):
        self.assertEqual(self.guest(command).splitlines(), [
            "passed: the start",
            "passed: in by a common buffer, out by a list",
            "passed: in by a list, out by a common buffer",
            "passed: in by the caller's own pages, read-only",
            "passed: out by the caller's own pages",
            "passed: requests that do not fit",
            "passed: a stop, a cancel and a restart"])

    def test_the_example_moves_its_bytes_with_a_message(self):
        self.assert_example_passes(f"{PINION} run --machine {EXAMPLE}/edu.ini,{REAL} edu")

    def test_the_example_moves_its_bytes_with_a_line(self):
        self.assert_example_passes(f"{DIRECTLY}{REAL},nic0.max_messages=0 ./edu")

    def test_the_example_drives_the_card_and_not_its_model(self):
        self.assertIn("failed: the start",
                      self.guest(f"{DIRECTLY}nic0.vfio={E1000E} ./edu", status=1))

    def test_memory(self):
        self.guest(f"{UNPRIVILEGED} {PROGRAMS}/guest_vfio_memory")

    def test_bus(self):
        self.guest(f"{PROGRAMS}/guest_vfio_bus")

    def test_check_spares_a_real_device(self):
        spared = ("clean", "none: a real device, and no --stress-hardware")
        output = self.guest(f"""
            {PINION} check --with {REAL} small
            {PINION} check -j 4 --machine late --machine {REAL} --machine late,{REAL} small""")
        self.assertEqual(table(output), {f"default,{REAL}": spared, "late": ("clean", "1"),
                                         REAL: spared, f"late,{REAL}": spared})

    def test_check_stresses_it_when_told_to(self):
        """For the matrix, a program that boots nothing is quicker."""
        rows = table(self.guest(f"""
            {PINION} check --stress-hardware --machine {REAL} small
            {PINION} check --stress-hardware --with {REAL} /bin/true""", status=3))
        self.assertEqual(rows[REAL], ("clean", "1"))
        self.assertIn(f"scarce,{REAL}", rows)

    def test_check_spares_one_that_the_program_names(self):
        output = self.guest(f"{PINION} check --machine default small -- {REAL}", status=1)
        self.assertIn("the program names this real device itself", output)

    def test_a_host_driver_keeps_its_device(self):
        message = self.refusal(TAKEN, "the host's driver virtio-pci has it")
        self.guest(f"""
            test -e /sys/bus/pci/drivers/virtio-pci/{TAKEN}
            {cure_in(message)}
            ./small nic0.vfio={TAKEN}""")

    def test_an_unbound_device_and_its_neighbour(self):
        message = self.refusal(CROWDED, "it is not bound to vfio-pci")
        message = self.refusal(CROWDED, f"it shares its IOMMU group with {NEIGHBOUR}",
                               f"{cure_in(message)};")
        self.guest(f"""
            test -e /sys/bus/pci/drivers/virtio-pci/{NEIGHBOUR}
            {cure_in(message)}
            ./small nic0.vfio={CROWDED}""")

    def test_no_permission(self):
        message = self.refusal(TWIN_A, "this user may not open /dev/vfio/",
                               f"chown 1 {group_file(TWIN_A)}; {UNPRIVILEGED}")
        self.guest(f"{cure_in(message)}; {UNPRIVILEGED} ./small nic0.vfio={TWIN_A}")

    def test_a_device_in_use(self):
        self.refusal(EDU, "another process is using its IOMMU group", f"exec 5<>{group_file(EDU)};")

    def test_the_doctor_and_its_cures(self):
        output = self.guest(f"exec 5<>{group_file(RNG)}; ulimit -l 64; {DOCTOR}", status=1)
        self.assertRegex(output, r"ok +the IOMMU is on; groups: \d+")
        self.assertRegex(output, rf"ok +{EDU}, in group \d+, is ready for `vfio = {EDU}`")
        self.assertIn(f"note  {RNG}: another process is using", output)
        self.assertNotIn("0000:00:1f.2", output)
        self.assertIn("ok    locked memory is not limited", output)  # as root
        self.assertIn("there is no adapter", output)

        self.add_rdma_device("rxe")
        cure = cure_in(output[output.index("no huge page is free"):])
        output = self.guest(f"{cure}; {DOCTOR}", status=1)
        self.assertIn("ok    huge pages of 2 MiB: 64 free, of 64", output)
        self.assertIn("ok    rxe0, port 1 (Ethernet), is active", output)
        self.assertNotIn("/dev/infiniband", output)

        output = self.guest(f"""
            ip link set d0 down
            chmod 0 /dev/infiniband/uverbs0
            rm /dev/infiniband/rdma_cm
            {UNPRIVILEGED} {DOCTOR}""", status=1)
        self.assertIn("rxe0, port 1 (Ethernet), is not active", output)
        self.assertIn("this user may not open /dev/infiniband/uverbs0", output)
        self.assertIn("there is no /dev/infiniband/rdma_cm", output)


class WeakIommu(VfioTest):
    """It does not remap interrupts, and the device on the second root bus goes around it."""

    iommu = "intel-iommu,intremap=off"
    devices = [edu_at(EDU), "pxb-pcie,id=around,bus_nr=128,bypass_iommu=on,addr=5",
               "pcie-root-port,id=slot0,bus=around", "edu,bus=slot0"]

    def test_interrupts_are_not_remapped(self):
        output = self.refusal(EDU, "VFIO refuses it", f"{DOCTOR} || true; {bind(EDU)}")
        self.assertIn("turn interrupt remapping on", output)
        self.assertIn("no device is bound to vfio-pci", output)

    def test_a_device_without_an_iommu(self):
        self.refusal("0000:81:00.0", "it is not behind an IOMMU; turn VT-d or AMD-Vi on")


if __name__ == "__main__":
    unittest.main()
