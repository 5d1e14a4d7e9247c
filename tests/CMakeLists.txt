pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# Without optimisation, as `pinion check` builds: locals then keep their values in a handler.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC pinion PkgConfig::CMOCKA Threads::Threads)

add_library(san_rig OBJECT san/rig.c)
target_link_libraries(san_rig PUBLIC test_support pinion_san)

add_library(scratch_folder OBJECT cli/project/scratch.c)
target_link_libraries(scratch_folder PUBLIC pinion_project)

# Each FLOOR/NAME_test.c is a program, and the test FLOOR/NAME.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "_test\\.c$" "" name ${source})
  string(REPLACE "/" "_" program ${name}_test)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE test_support)
  if(name MATCHES "^san/")
    target_link_libraries(${program} PRIVATE san_rig)
  elseif(name MATCHES "^cli/project/")
    target_link_libraries(${program} PRIVATE scratch_folder)
  endif()
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 LABELS library)
  if(name MATCHES "^scheduler/")
    target_link_libraries(${program} PRIVATE ${PINION_SCHEDULABLE})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT PINION_SCHEDULE=0)
    # A sanitizer in the library has threads, and calls, of its own.
    if(PINION_SANITIZE)
      set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
  endif()
  # The conformance suite runs on each link.
  if(name MATCHES "^(ndk|san)/(.*)")
    add_test(NAME ${CMAKE_MATCH_1}/iwarp/${CMAKE_MATCH_2} COMMAND ${program})
    set_tests_properties(${CMAKE_MATCH_1}/iwarp/${CMAKE_MATCH_2} PROPERTIES TIMEOUT 120
                         LABELS library ENVIRONMENT PINION_TEST_LAYERS=nic0.link=iwarp)
  endif()
endforeach()

set_source_files_properties(dma/property_test.c PROPERTIES
  COMPILE_DEFINITIONS MACHINES_FOLDER="${PROJECT_SOURCE_DIR}/machines")

target_link_libraries(settings_limits_test PRIVATE pinion_settings)

add_subdirectory(fuzz)
add_subdirectory(steady)

option(PINION_COVERAGE "Count the lines that run, with gcc's gcov" OFF)
if(PINION_COVERAGE)
  add_subdirectory(coverage)
endif()

# Each FLOOR/NAME_test.py drives the command, which it finds in $PINION.
file(GLOB_RECURSE script_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
foreach(script ${script_tests})
  string(REGEX REPLACE "_test\\.py$" "" name ${script})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS command ENVIRONMENT
    "PINION=${PROJECT_BINARY_DIR}/bin/pinion;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support")
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endforeach()

# Those in guest/ boot QEMU, so they have a label and a make target of their own.
set(PINION_GUEST_FILES ${CMAKE_CURRENT_BINARY_DIR}/guest CACHE PATH "Where the guest's kernel is kept")
add_test(NAME guest/prepare COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/guest/prepare ${PINION_GUEST_FILES})
set_tests_properties(guest/prepare PROPERTIES LABELS guest FIXTURES_SETUP guest)
list(FILTER script_tests INCLUDE REGEX ^guest/)
list(TRANSFORM script_tests REPLACE "_test\\.py$" "" OUTPUT_VARIABLE guest_tests)
set_tests_properties(${guest_tests} PROPERTIES LABELS guest FIXTURES_REQUIRED guest)
set_property(TEST ${guest_tests} APPEND PROPERTY ENVIRONMENT PINION_GUEST=${PINION_GUEST_FILES})
foreach(name vfio_bus vfio_memory)
  add_executable(guest_${name} guest/${name}.c guest/card.c)
  target_link_libraries(guest_${name} PRIVATE test_support)
endforeach()
add_executable(guest_verbs_lacks guest/verbs_lacks.c)
target_link_libraries(guest_verbs_lacks PRIVATE test_support)

set(abi_areas
    base
    mm
    io
    dma
    ndis
    ndk
    san
    kmdf
)
foreach(area ${abi_areas})
  add_test(NAME abi/${area} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/abi/check
                                    ${PROJECT_SOURCE_DIR}/include --area ${area})
  set_tests_properties(abi/${area} PROPERTIES LABELS headers ENVIRONMENT CC=${CMAKE_C_COMPILER})
endforeach()
