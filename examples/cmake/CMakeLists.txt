# Builds a program and its library, and then an optimized copy of each in optimized/.
cmake_minimum_required(VERSION 3.20)
project(tally C)
find_package(graft REQUIRED)

add_library(words SHARED ../words.c)
add_executable(tally ../tally.c)
target_link_libraries(tally PRIVATE words)

set(TRAINING "${CMAKE_CURRENT_SOURCE_DIR}/../training.txt" CACHE FILEPATH "The input to train on")
graft_optimize(tally OUTPUT optimized/tally COMMAND tally "${TRAINING}" DEPENDS "${TRAINING}")

# A library is trained by a program that loads it.
graft_optimize(words OUTPUT optimized/libwords.so COMMAND tally "${TRAINING}" DEPENDS "${TRAINING}")
