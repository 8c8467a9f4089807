# find_package(graft) reads this file. It defines graft::unwind and graft::symbolize and, where the program is installed
# too, graft::graft and graft_optimize().
include("${CMAKE_CURRENT_LIST_DIR}/graft-targets.cmake")
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/graft-program.cmake")
    include("${CMAKE_CURRENT_LIST_DIR}/graft-program.cmake")
    include("${CMAKE_CURRENT_LIST_DIR}/graft-optimize.cmake")
endif()
