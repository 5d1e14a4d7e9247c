# The Debian package, which `cpack` makes.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME pinion)
set(CPACK_PACKAGE_CONTACT "The Pinion authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Pinion runs a Windows driver's DMA and RDMA memory code in a Linux process,
and names each misuse by file and line.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

# dpkg-shlibdeps adds what is linked. These are the compiler, and what is loaded on first use.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev, libdw1, libisal2, libnuma1")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang, libclang-rt-dev, llvm, g++")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, libinih-dev, librdmacm1, ibverbs-providers")

include(CPack)
