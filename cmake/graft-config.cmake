# What find_package(graft) gives: graft::graft, graft::unwind, graft::symbolize and graft_optimize().
include("${CMAKE_CURRENT_LIST_DIR}/graft-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/graft-optimize.cmake")
