# shellcheck shell=bash
# Sets up Open MPI to run two ranks on this machine alone. The ranks talk through shared memory, and the launcher uses
# only the loopback interface.
. "$(dirname "${BASH_SOURCE[0]}")/tracing.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 TMPDIR=$scratch
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1
# shellcheck disable=SC2034
on_two_ranks=(mpirun.openmpi --oversubscribe --bind-to none -np 2)
