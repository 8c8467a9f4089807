#!/usr/bin/env bash
# labels: real long
# gfortran, with its libraries for the language and for OpenMP.
. "$(dirname "$0")/../lib/toolchain.sh"

export OMP_WAIT_POLICY=passive
gfortran -O2 -fopenmp "$tours/tour.f90" -o "$subjects/subject"
check_program gfortran 'libgfortran|libgomp'
