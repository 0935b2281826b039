"""One thread a process: lipline scales by processes, and thread pools would only fight them."""

import os


def use_one_thread() -> None:
    """Hold OpenMP, BLAS and OpenCV to one thread. Takes effect on libraries not yet imported."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[name] = "1"
