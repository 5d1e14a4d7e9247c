"""Pinion as users get it: from the .deb, from `cmake --install`, and by FetchContent."""
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from command import PINION, CommandTest
from manual import ROOT, mended_ring, named_files, sample

BUILD = Path(PINION).parents[1]
BUILD_TIMEOUT = 500  # a subproject builds all of Pinion
MULTIARCH = "lib/x86_64-linux-gnu"
CHECK_RING = ("check", "--machine", "default", "ring.c", "ring_test.c")
LEAK = "ring.c:6: error: pool block of 4096 bytes tagged 'Ring'"

# In a mount namespace, empty folders cover the build tree and the checkout.
OUT_OF_REACH = ("unshare", "--map-root-user", "--mount", "sh", "-ec",
                'mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; shift 2; exec "$@"',
                "sh", BUILD, ROOT)


def output_of(*command):
    return subprocess.check_output(command, text=True)


def without_t64(packages):
    """Later releases add this to some names, and still provide the old ones."""
    return {name.removesuffix("t64") for name in packages}


class UserProject(CommandTest):
    """The project in docs/installing.md, around the faulty driver of docs/testing.md."""

    def setUp(self):
        super().setUp()
        for name, text in named_files("docs/testing.md", "docs/installing.md").items():
            self.write(name, text)

    def assert_ctest_finds_the_leak(self, *cmake_options):
        self.execute("cmake", "-B", "build", "-G", "Ninja", *cmake_options)
        self.execute("cmake", "--build", "build", timeout=BUILD_TIMEOUT)
        self.execute("build/ring_test")
        ctest = ("ctest", "--test-dir", "build", "--output-on-failure", "--no-tests=error")
        output = self.execute(*ctest, status=8)
        self.assertEqual(output.count(LEAK), 2, output)
        self.assertIn("2 tests failed out of 2", output)

    def assert_pkg_config_builds(self, libdir):
        self.environment["PKG_CONFIG_PATH"] = str(libdir / "pkgconfig")
        self.execute("sh", "-ec", sample("docs/installing.md", "pkg-config --cflags"))
        self.assertIn(str(libdir.parents[1]), self.execute("ldd", "ring_test"))


@unittest.skipUnless(shutil.which("dpkg-deb"), "only Debian and its kin can make the package")
class Package(UserProject):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp()).resolve()
        cls.addClassCleanup(shutil.rmtree, folder)
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
        (cls.deb,) = folder.glob("pinion_*_amd64.deb")
        output_of("dpkg-deb", "--extract", cls.deb, folder / "unpacked")
        cls.prefix = folder / "unpacked/usr"
        (cls.libdir,) = [path.parent for path in cls.prefix.rglob("libpinion.so")]

    def execute(self, *command, **options):
        if subprocess.run([*OUT_OF_REACH, "test", "!", "-e", PINION]).returncode:
            self.skipTest("this host allows no mount namespace, in which to hide the build tree")
        return super().execute(*OUT_OF_REACH, *command, **options)

    def packages(self, *fields):
        values = ",".join(output_of("dpkg-deb", "--field", self.deb, field) for field in fields)
        return without_t64(value.split()[0] for value in values.split(","))

    def test_check_finds_a_fault_and_passes_the_mended_driver(self):
        self.assertIn(LEAK, self.execute(self.prefix / "bin/pinion", *CHECK_RING, status=1))
        self.write("ring.c", mended_ring())
        self.environment["PINION_CC"] = "gcc"  # the only compiler that the package depends on
        self.assertIn("No faults", self.execute(self.prefix / "bin/pinion", *CHECK_RING))

    def test_pkg_config(self):
        self.assert_pkg_config_builds(self.libdir)

    def test_find_package(self):
        self.assert_ctest_finds_the_leak(f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def test_the_san_library_finds_the_main_one(self):
        self.assertIn(f"=> {self.libdir}/libpinion.so.0",
                      self.execute("ldd", self.libdir / "libpinion_san.so"))

    def test_it_has_every_library_header_and_the_man_page(self):
        for built, installed in ((BUILD / "lib", self.libdir),
                                 (ROOT / "include", self.prefix / "include/pinion")):
            for path in *built.glob("libpinion*"), *built.rglob("*.h"):
                self.assertTrue((installed / path.relative_to(built)).is_file(), path)
        self.assertIn("PINION(1)", output_of("man", "-M", self.prefix / "share/man", "pinion"))

    def test_it_names_the_package_of_each_library_that_is_linked_or_loaded(self):
        binaries = [self.prefix / "bin/pinion", *self.libdir.glob("*.so")]
        sonames = {name.decode() for binary in binaries
                   for name in re.findall(rb"\blib(?!pinion)\w+\.so\.\d+", binary.read_bytes())}
        self.assertLessEqual({"libinih.so.1", "libisal.so.2"}, sonames)
        owners = output_of("dpkg-query", "--search", *(f"*/{MULTIARCH}/{name}" for name in sonames))
        needed = without_t64(re.findall(r"(?m)^([^: ]+):", owners))
        self.assertEqual(needed - self.packages("Depends", "Suggests"), set())
        self.assertLessEqual(needed - self.packages("Depends"), {"librdmacm1"})


class Subproject(UserProject):
    def commit_the_checkout(self):
        """As it is now, with any changes that are not committed."""
        repository = self.folder.parent / "pinion.git"
        git = ("git", "-C", ROOT, f"--git-dir={repository}", "--work-tree=.",
               "-c", "user.name=test", "-c", "user.email=test@example.org")
        self.execute("git", "init", "--bare", "--initial-branch=main", repository)
        self.execute(*git, "add", "CMakeLists.txt", "LICENSE", "cmake", "docs", "include",
                     "machines", "src")
        self.execute(*git, "commit", "--no-gpg-sign", "--message=Pinion")
        return repository

    def test_fetch_content_then_install_under_a_multiarch_folder(self):
        """Also without rdma-core. One test, since each would have to build the library again."""
        lists = self.folder / "CMakeLists.txt"
        self.write(lists, re.sub(r"find_package\(Pinion.*\n",
                                 sample("docs/installing.md", "FetchContent_Declare"),
                                 lists.read_text()))
        repository = self.commit_the_checkout()
        self.environment["CFLAGS"] = "-O0 -g0 -pipe"
        self.assert_ctest_finds_the_leak(
            f"-DPINION_URL={repository.as_uri()}", "-DPINION_INSTALL=ON",
            f"-DCMAKE_INSTALL_LIBDIR={MULTIARCH}", "-DPINION_VERBS=OFF")

        self.execute("cmake", "--install", "build", "--prefix", self.folder / "first")
        shutil.rmtree(self.folder / "build")
        self.assert_pkg_config_builds(self.folder / "first" / MULTIARCH)

        prefix = (self.folder / "first").rename(self.folder / "moved, with a comma")
        (self.folder / "link").symlink_to(prefix / "bin/pinion")
        self.assertIn(LEAK, self.execute("./link", *CHECK_RING, status=1))
        self.assertIn("nic0 has `link = verbs`, but Pinion was built without rdma-core; install",
                      self.execute("./link", "perf", "--with", "nic0.link=verbs", status=2))
        shutil.rmtree(prefix / "include")
        self.assertIn("not installed whole", self.execute("./link", *CHECK_RING, status=2))


if __name__ == "__main__":
    unittest.main()
