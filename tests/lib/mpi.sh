# shellcheck shell=bash
# Open MPI, kept to this machine: shared memory between ranks, and only the loopback interface for its launcher.
. "$(dirname "${BASH_SOURCE[0]}")/tracing.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 TMPDIR=$scratch
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1
# shellcheck disable=SC2034
on_two_ranks=(mpirun.openmpi --oversubscribe --bind-to none -np 2)
