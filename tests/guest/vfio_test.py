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

SMALL = program("PVOID block = ALLOCATE(8); if (block) ExFreePool(block);").replace(
    "pinion_boot(NULL);", "if (pinion_boot(argv[1])) return 1;")


def edu_at(address, more=""):
    return f"edu,addr={address[-4:]},dma_mask=0xffffffffffffffff{more}"


class VfioTest(GuestTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.work / "small.c").write_text(SMALL)
        cls.build("small", "-w", cls.work / "small.c")

    @classmethod
    def bind(cls, *addresses):
        cls.guest(f"""
            modprobe vfio-pci
            for address in {" ".join(addresses)}; do
                echo vfio-pci >/sys/bus/pci/devices/$address/driver_override
                echo $address >/sys/bus/pci/drivers_probe
            done""")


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
        cls.guest(f"echo {RNG} >/sys/bus/pci/devices/{RNG}/driver/unbind")
        cls.bind(EDU, TWIN_A, TWIN_B, E1000E, RNG)

    def refusal(self, address, cause, prefix=""):
        """The library, `pinion run` and the doctor all give one message, which this returns."""
        machine = f"nic0.vfio={address}"
        message = self.guest(f"{prefix} ./small {machine}", status=1)
        self.assertIn(f"pinion: {address}: {cause}", message)
        self.assertEqual(self.guest(f"{prefix} {PINION} run --machine {machine} small", status=2),
                         message)
        self.assertIn(message.replace("pinion: ", "  no    "),
                      self.guest(f"{prefix} {DOCTOR} {address}", status=1))
        return message

    def cure(self, address, message, prefix=""):
        self.guest(re.search("as root, run `(.*)`", message)[1])
        self.guest(f"{prefix} ./small nic0.vfio={address}")

    def driver_of(self, address):
        return Path(self.guest(f"readlink /sys/bus/pci/devices/{address}/driver").strip()).name

    def test_the_example_moves_its_bytes_on_each_path(self):
        for interrupt in "nic0.max_messages=1", "nic0.max_messages=0":
            with self.subTest(interrupt):
                output = self.guest(
                    f"{PINION} run --machine {EXAMPLE}/edu.ini,{REAL},{interrupt} edu")
                self.assertEqual(output.splitlines(), [
                    "passed: the start",
                    "passed: in by a common buffer, out by a list",
                    "passed: in by a list, out by a common buffer",
                    "passed: in by the caller's own pages, read-only",
                    "passed: out by the caller's own pages",
                    "passed: requests that do not fit",
                    "passed: a stop, a cancel and a restart"])

    def test_the_example_drives_the_card_and_not_its_model(self):
        output = self.guest(f"{PINION} run --machine nic0.vfio={E1000E} edu", status=1)
        self.assertIn("failed: the start", output)

    def test_memory(self):
        self.guest(f"{UNPRIVILEGED} {PROGRAMS}/guest_vfio_memory")

    def test_bus(self):
        self.guest(f"{PROGRAMS}/guest_vfio_bus")

    def test_check_spares_a_real_device(self):
        spared = ("clean", "none: a real device, and no --stress-hardware")
        output = self.guest(f"{PINION} check --with {REAL} small")
        self.assertEqual(table(output), {f"default,{REAL}": spared})
        output = self.guest(
            f"{PINION} check -j 4 --machine late --machine {REAL} --machine late,{REAL} small")
        self.assertEqual(table(output),
                         {"late": ("clean", "1"), REAL: spared, f"late,{REAL}": spared})

    def test_check_stresses_it_when_told_to(self):
        rows = table(self.guest(f"{PINION} check -j 4 --stress-hardware --with {REAL} small"))
        self.assertGreater(len(rows), 5)
        self.assertEqual(set(rows.values()), {("clean", "1")})

    def test_check_spares_one_that_the_program_names(self):
        output = self.guest(f"{PINION} check --machine default small -- {REAL}", status=1)
        self.assertIn("the program names this real device itself", output)
        self.guest(f"{PINION} run small -- {REAL}")

    def test_a_missing_device(self):
        self.refusal("0000:00:1e.0", "the host has no such PCI device; take the address from")

    def test_a_host_driver_keeps_its_device(self):
        message = self.refusal(TAKEN, "the host's driver virtio-pci has it")
        self.assertEqual(self.driver_of(TAKEN), "virtio-pci")
        self.cure(TAKEN, message)

    def test_an_unbound_device_and_its_neighbour(self):
        self.guest(re.search("`(.*)`", self.refusal(CROWDED, "it is not bound to vfio-pci"))[1])
        message = self.refusal(CROWDED, f"it shares its IOMMU group with {NEIGHBOUR}")
        self.assertEqual(self.driver_of(NEIGHBOUR), "virtio-pci")
        self.cure(CROWDED, message)

    def group_file(self, address):
        group = self.guest(f"readlink /sys/bus/pci/devices/{address}/iommu_group")
        return f"/dev/vfio/{Path(group.strip()).name}"

    def test_no_permission(self):
        file = self.group_file(TWIN_A)
        self.guest(f"chown 1 {file}")
        message = self.refusal(TWIN_A, f"this user may not open {file}", UNPRIVILEGED)
        self.cure(TWIN_A, message, UNPRIVILEGED)

    def test_a_device_in_use(self):
        self.refusal(EDU, "another process is using its IOMMU group",
                     f"exec 5<>{self.group_file(EDU)};")

    def test_the_doctor_finds_what_is_ready(self):
        output = self.guest(DOCTOR, status=1)
        self.assertRegex(output, r"ok +the IOMMU is on; groups: \d+")
        self.assertRegex(output, rf"ok +{EDU}, in group \d+, is ready for `vfio = {EDU}`")
        self.assertNotIn("0000:00:1f.2", output)
        self.assertIn("ok    locked memory is not limited",
                      self.guest(f"ulimit -l 64; {DOCTOR}", status=1))

    def test_the_doctors_cures_for_rdma_and_huge_pages(self):
        output = self.guest(DOCTOR, status=1)
        self.assertIn("there is no adapter", output)
        self.guest(re.search("no huge page is free.*`(.*)`", output)[1])
        self.add_rdma_device("rxe")
        output = self.guest(DOCTOR, status=1)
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
        self.assertIn("no device is bound to vfio-pci", self.guest(DOCTOR, status=1))
        self.bind(EDU)
        self.assertIn("turn interrupt remapping on", self.guest(f"./small {REAL}", status=1))

    def test_a_device_without_an_iommu(self):
        self.assertIn("it is not behind an IOMMU; turn VT-d or AMD-Vi on",
                      self.guest("./small nic0.vfio=81:00.0", status=1))


if __name__ == "__main__":
    unittest.main()
