# `pinion check` builds the examples for real. Here they are only compiled, so that lint sees them.
file(GLOB example_sources CONFIGURE_DEPENDS */*.c)
add_library(examples OBJECT ${example_sources})
target_include_directories(examples PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(examples PRIVATE -O0 -fshort-wchar)
