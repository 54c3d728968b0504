"""Starts ranks on this machine alone, under Open MPI or MPICH. As a script, it runs a command with these settings."""

import os
import shlex
import sys

SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # Shared memory and loopback only. This also starts faster than a search for networks.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    "ASAN_OPTIONS": "detect_leaks=0",  # MPI keeps memory to the end
}


def mpiexec(ranks):
    """The words that go before a program. MPIEXEC names another launcher."""
    settings = [f"{name}={value}" for name, value in SETTINGS.items()]
    return ["env", *settings, *shlex.split(os.environ.get("MPIEXEC", "mpiexec")), "-n", str(ranks)]


if __name__ == "__main__":
    os.execvpe(sys.argv[1], sys.argv[1:], {**os.environ, **SETTINGS})
