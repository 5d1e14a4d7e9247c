# libpinion_san. It sees only the public headers, and libpinion takes it for a driver like any other.
file(GLOB san_sources CONFIGURE_DEPENDS proxy/*.c provider/*.c)
add_library(pinion_san SHARED ${san_sources})
pinion_version_library(pinion_san)
# A tail call would leave its caller out of a finding's stack.
target_compile_options(pinion_san PRIVATE -fvisibility=hidden -fshort-wchar
                                          -fno-optimize-sibling-calls)
# The provider's threads and waits then go through libpinion's table.
target_link_options(pinion_san PRIVATE ${PINION_WRAP})
target_link_libraries(pinion_san PUBLIC pinion PRIVATE Threads::Threads)
