# libpinion_san. It sees only the public headers, and libpinion takes it for a driver like any other.
file(GLOB san_sources CONFIGURE_DEPENDS proxy/*.c provider/*.c)
add_library(pinion_san SHARED ${san_sources})
pinion_version_library(pinion_san)
# A tail call would leave its caller out of a finding's stack.
target_compile_options(pinion_san PRIVATE -fvisibility=hidden -fshort-wchar
                                          -fno-optimize-sibling-calls)
# The provider's threads and waits go through libpinion's table: see base/wrapped.c.
foreach(routine create join mutex_lock cond_wait cond_broadcast)
  target_link_options(pinion_san PRIVATE LINKER:--wrap=pthread_${routine})
endforeach()
target_link_libraries(pinion_san PUBLIC pinion PRIVATE Threads::Threads)
