file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
add_executable(pinion-bench ${bench_sources})
target_link_libraries(pinion-bench PRIVATE pinion Threads::Threads)
set_target_properties(pinion-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
