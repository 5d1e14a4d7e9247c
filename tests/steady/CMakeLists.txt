# Two programs that run the same chores. They have the static library, so that the linker can put
# refusals.c between it and the host.
add_library(chores OBJECT chores.c dma_chores.c memory_chores.c rdma_chores.c system_chores.c
                          footprint.c ../support/test.c)
target_include_directories(chores PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(chores PUBLIC pinion_static PkgConfig::CMOCKA Threads::Threads)

foreach(name soak shortage)
  add_executable(steady_${name} ${name}.c)
  target_link_libraries(steady_${name} PRIVATE chores)
  add_test(NAME steady/${name} COMMAND steady_${name})
  set_tests_properties(steady/${name} PROPERTIES TIMEOUT 600 LABELS library)
endforeach()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS refusals.c)
file(STRINGS refusals.c wraps REGEX "^WRAP")
list(TRANSFORM wraps REPLACE "^WRAP\\(([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
target_sources(steady_shortage PRIVATE refusals.c)
target_link_options(steady_shortage PRIVATE ${wraps})
