"""Whether CUDA can work here, and if not, why and what to do."""

import ctypes
import sys

from facekit.errors import DeviceError

PROVIDER = "CUDAExecutionProvider"
INSTALL_LIBRARIES = "install NVIDIA's libraries with `pip install 'onnxruntime-gpu[cuda,cudnn]'`"
USE_GPU_WHEEL = "pip uninstall -y onnxruntime onnxruntime-gpu && pip install onnxruntime-gpu"

# As in the driver's cuda.h.
NO_DEVICE = 100
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76
LEAST_CAPABILITY = {13: (7, 5)}  # for each major version of CUDA


class NoGpuError(DeviceError):
    """The machine offers no GPU at all."""


def provider_options(gpu: int) -> dict[str, str]:
    """TF32's rounding would tip an 8-bit model's own, and its results would leave the CPU's."""
    return {"device_id": str(gpu), "cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}


def require_gpu(number: int) -> None:
    """Ask the driver first: that is quick, and names causes that ONNX Runtime only logs."""
    driver = _driver()
    if status := driver.cuInit(0):
        kind = NoGpuError if status == NO_DEVICE else DeviceError
        raise kind(
            f"the NVIDIA driver offers no GPU (CUDA error {status}); "
            "check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
        )
    if driver.cuDeviceGet(ctypes.byref(ctypes.c_int()), number):
        raise DeviceError(f"there is no GPU number {number}; they count from 0")


def require_support(number: int, wheel_cuda: int) -> None:
    """Refuses a driver or a GPU that is too old for that major version. No library would help."""
    driver = _driver()
    version, device, major, minor = (ctypes.c_int() for _ in range(4))
    driver.cuDriverGetVersion(ctypes.byref(version))
    driver.cuDeviceGet(ctypes.byref(device), number)
    driver.cuDeviceGetAttribute(ctypes.byref(major), CAPABILITY_MAJOR, device)
    driver.cuDeviceGetAttribute(ctypes.byref(minor), CAPABILITY_MINOR, device)
    older_wheel = f"install an onnxruntime-gpu for CUDA {wheel_cuda - 1}"
    if (major.value, minor.value) < LEAST_CAPABILITY.get(wheel_cuda, (0, 0)):
        raise DeviceError(
            f"this GPU, of compute capability {major.value}.{minor.value}, is too old for "
            f"CUDA {wheel_cuda}, which this ONNX Runtime uses; {older_wheel}"
        )
    if (driver_cuda := version.value // 1000) < wheel_cuda:
        raise DeviceError(
            f"the NVIDIA driver is for CUDA {driver_cuda}, and this ONNX Runtime for "
            f"CUDA {wheel_cuda}; upgrade the driver, or {older_wheel}"
        )


def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise NoGpuError(
            "no NVIDIA driver was found; install one (in a container, pass `--gpus all`)"
        ) from None
