cmake_minimum_required(VERSION 3.21)
project(Pinion VERSION 0.1.0 LANGUAGES C)

option(PINION_WERROR "Treat warnings as errors" OFF)
option(PINION_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
set(PINION_SANITIZE "" CACHE STRING "Sanitizers for Pinion itself, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(LIBDW REQUIRED libdw)
pkg_check_modules(ISAL REQUIRED libisal)
pkg_check_modules(NUMA REQUIRED numa)
pkg_check_modules(RDMACM QUIET librdmacm>=1.2 libibverbs>=1.7)
option(PINION_VERBS "Build the verbs link, which needs rdma-core" ${RDMACM_FOUND})

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-multichar -Wno-missing-field-initializers -fno-omit-frame-pointer
                    -fno-strict-aliasing $<$<BOOL:${PINION_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
if(PINION_SANITIZE)
  add_compile_options(-fsanitize=${PINION_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${PINION_SANITIZE})
endif()

include(cmake/library.cmake)
add_subdirectory(src/cli)
add_subdirectory(src/san)

if(PINION_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
