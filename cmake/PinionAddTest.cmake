# pinion_add_test(<name> <argument>...)
#
# Registers `pinion check <argument>...` with CTest. It runs in the current source folder, so paths
# are relative to that. Arguments may hold generator expressions, such as $<TARGET_FILE:ring_test>.
function(pinion_add_test name)
  if(ARGC LESS 2)
    message(FATAL_ERROR "pinion_add_test(${name}) needs the files or the folder to check")
  endif()
  # Unlike ARGN, this keeps a semicolon inside its argument.
  cmake_parse_arguments(PARSE_ARGV 1 check "" "" "")
  add_test(NAME "${name}" COMMAND Pinion::command check ${check_UNPARSED_ARGUMENTS}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties("${name}" PROPERTIES LABELS pinion)
endfunction()
