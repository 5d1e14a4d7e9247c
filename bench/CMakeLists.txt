file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
add_executable(pinion-bench ${bench_sources})
target_link_libraries(pinion-bench PRIVATE pinion pinion_san Threads::Threads)
set_target_properties(pinion-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_definitions(pinion-bench PRIVATE
  PINION_COMMAND="${PROJECT_BINARY_DIR}/bin/pinion"
  SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" BUILD_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

# Each peer is optional, and has the name of its pkg-config module.
foreach(peer libfabric ucx)
  pkg_check_modules(PEER_${peer} QUIET IMPORTED_TARGET ${peer})
  if(PEER_${peer}_FOUND)
    target_sources(pinion-bench PRIVATE peers/${peer}.c)
    target_link_libraries(pinion-bench PRIVATE PkgConfig::PEER_${peer})
  endif()
endforeach()

add_executable(ping_pong switch/ping_pong.c)
target_link_libraries(ping_pong PRIVATE pinion Threads::Threads ${PINION_SCHEDULABLE})
add_dependencies(pinion-bench ping_pong)
