# PINION_WRAP has the linker lead the routines of pinion/wrapped.h to the library, apart from the
# hook for coverage, which only `check` and `run` take over. PINION_SCHEDULABLE also marks a program
# as one that the scheduler may run.
set(wrapped_header ${PROJECT_SOURCE_DIR}/include/pinion/wrapped.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${wrapped_header})
file(READ ${wrapped_header} wrapped_text)
string(REGEX MATCHALL "__wrap_[A-Za-z0-9_]+\\(" wrapped_names "${wrapped_text}")
list(FILTER wrapped_names EXCLUDE REGEX trace_pc)
list(TRANSFORM wrapped_names REPLACE "^__wrap_(.*).$" ",--wrap=\\1")
string(JOIN "" PINION_WRAP -Wl ${wrapped_names})
set(PINION_SCHEDULABLE ${PINION_WRAP},--defsym=pinion_is_schedulable=1)
