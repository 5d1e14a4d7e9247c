# `pinion check` builds the examples for real. Here they are only compiled, so that lint sees them.
file(GLOB example_sources CONFIGURE_DEPENDS */*.c)
list(FILTER example_sources EXCLUDE REGEX /sancopy/[^/]*$)
add_library(examples OBJECT ${example_sources})
target_include_directories(examples PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(examples PRIVATE -O0 -fshort-wchar)

# This one is a tool of its own too.
file(GLOB sancopy_sources CONFIGURE_DEPENDS sancopy/*.c)
add_executable(sancopy ${sancopy_sources})
target_link_libraries(sancopy PRIVATE pinion_san Threads::Threads)
