"""Whether CUDA can work here, and if not, why and what to do."""

import ctypes
import sys

from facekit.errors import DeviceError

PROVIDER = "CUDAExecutionProvider"
INSTALL_LIBRARIES = "install NVIDIA's libraries with `pip install 'onnxruntime-gpu[cuda,cudnn]'`"
USE_GPU_WHEEL = "pip uninstall -y onnxruntime onnxruntime-gpu && pip install onnxruntime-gpu"


def provider_options(gpu: int) -> dict[str, str]:
    """TF32's rounding would tip an 8-bit model's own, and its results would leave the CPU's."""
    return {"device_id": str(gpu), "cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}


def require_gpu(number: int) -> None:
    """Ask the driver first: that is quick, and names causes that ONNX Runtime only logs."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise DeviceError(
            "no NVIDIA driver was found; install one (in a container, pass `--gpus all`)"
        ) from None
    if status := driver.cuInit(0):
        raise DeviceError(
            f"the NVIDIA driver offers no GPU (CUDA error {status}); "
            "check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
        )
    if driver.cuDeviceGet(ctypes.byref(ctypes.c_int()), number):
        raise DeviceError(f"there is no GPU number {number}; they count from 0")
