# The `pinion` command. The target `pinion` is the library, hence the other name.
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS *.c)

# Its two lowest parts are a library, so that tests can read projects without compiling any.
file(GLOB_RECURSE project_sources CONFIGURE_DEPENDS support/*.c project/*.c)
list(REMOVE_ITEM command_sources ${project_sources})
add_library(pinion_project STATIC ${project_sources})
set_target_properties(pinion_project PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The HTML report's style sheet, as a C string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css)
file(READ report/page.css page_style HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" page_style "${page_style}")
configure_file(report/page_style.c.in page_style.c @ONLY)

add_executable(pinion_command ${command_sources} ${CMAKE_CURRENT_BINARY_DIR}/page_style.c)
# The expression keeps a multi-configuration generator from adding a folder below bin.
set_target_properties(pinion_command PROPERTIES OUTPUT_NAME pinion
                      RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
target_compile_definitions(pinion_command PRIVATE PINION_VERSION="${PROJECT_VERSION}"
                                                  PINION_SCHEDULABLE="${PINION_SCHEDULABLE}"
                                                  PINION_VERBS=$<BOOL:${PINION_VERBS}>)
target_link_libraries(pinion_project PUBLIC pinion_settings pinion Threads::Threads)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(DW_AND_ELF REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
target_link_libraries(pinion_project PUBLIC PkgConfig::DW_AND_ELF PkgConfig::EXPAT)
target_link_libraries(pinion_command PRIVATE pinion_project PkgConfig::XXHASH PkgConfig::JANSSON)
add_dependencies(pinion_command pinion_main)

# The build tree has the layout of an installation, so the command finds its headers in one way.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include/pinion SYMBOLIC)
