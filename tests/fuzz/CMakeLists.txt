# With PINION_FUZZ the targets are libFuzzer's. Otherwise each is a quick test on seeded inputs.
add_custom_target(fuzz_targets)

function(add_fuzz_target name seeded_runs)
  add_executable(fuzz_${name} ${name}.c script.c ${ARGN})
  add_dependencies(fuzz_targets fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE test_support)
  if(PINION_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE seeded.c)
    add_test(NAME fuzz/${name} COMMAND fuzz_${name} ${seeded_runs})
    set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT 120 LABELS library)
  endif()
endfunction()

add_fuzz_target(format 3000)
add_fuzz_target(iwarp_receive 1500 peer_script.c)
add_fuzz_target(iwarp_setup 1500 peer_script.c)

add_fuzz_target(qemu_replies 2000 ${PROJECT_SOURCE_DIR}/src/machine/qemu/protocol.c)
target_include_directories(fuzz_qemu_replies PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_fuzz_target(settings 500)
target_link_libraries(fuzz_settings PRIVATE pinion_settings)

foreach(name inf msbuild)
  add_fuzz_target(${name} 300)
  target_link_libraries(fuzz_${name} PRIVATE scratch_folder)
endforeach()

file(GLOB proxy_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/san/proxy/*.c)
add_fuzz_target(san_ioctls 300 ${proxy_sources})
target_compile_options(fuzz_san_ioctls PRIVATE -fshort-wchar)
if(NOT PINION_FUZZ)
  set_tests_properties(fuzz/san_ioctls PROPERTIES FAIL_REGULAR_EXPRESSION " 0 (accepted|refused)")
endif()
