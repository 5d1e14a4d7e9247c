# What find_package(Pinion) loads.
include("${CMAKE_CURRENT_LIST_DIR}/PinionTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PinionAddTest.cmake")
