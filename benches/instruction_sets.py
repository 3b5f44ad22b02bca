"""Holds the peers to one instruction set. They read these variables when they are imported."""

import os
import sys

_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+sse4.2",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_OPT_LEVEL": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def hold_to(name):
    """None leaves every library to choose the best that the CPU has."""
    # A shell's own values might pin OpenBLAS to slow kernels.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    os.environ.update(_AVX2 if name == "avx2" else {})
    from neuralgas import _core

    _core.force_search(name)
    return name or _core.simd_levels()[0]


def in_effect():
    """What the libraries that have been imported say that they use."""
    from threadpoolctl import threadpool_info

    blas = {pool.get("architecture") for pool in threadpool_info()} - {None}
    found = {"BLAS": ", ".join(sorted(blas))}
    if numba := sys.modules.get("numba"):
        found["Numba"] = numba.config.CPU_NAME or "the host's CPU"
    if faiss := sys.modules.get("faiss"):
        found["faiss"] = faiss.get_compile_options().strip()
    if torch := sys.modules.get("torch"):
        found["PyTorch"] = torch.backends.cpu.get_cpu_capability()
    return "; ".join(f"{library}: {used}" for library, used in found.items())
