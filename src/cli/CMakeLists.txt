# The `pinion` command. The target `pinion` is the library, hence the other name.
file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(pinion_command ${command_sources})
set_target_properties(pinion_command PROPERTIES OUTPUT_NAME pinion
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_definitions(pinion_command PRIVATE PINION_VERSION="${PROJECT_VERSION}")
target_include_directories(pinion_command PRIVATE ${LIBDW_INCLUDE_DIRS})
target_link_libraries(pinion_command PRIVATE pinion_settings ${LIBDW_LINK_LIBRARIES})
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
target_link_libraries(pinion_command PRIVATE PkgConfig::EXPAT)
add_dependencies(pinion_command pinion pinion_main)

# The build tree has the layout of an installation, so the command finds its headers in one way.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include/pinion SYMBOLIC)
