"""The platforms, and where each keeps the parts of a Python."""

from dataclasses import dataclass

PYTHON = "3.11"


@dataclass(frozen=True)
class Target:
    name: str
    """As VS Code calls it."""
    conda_platform: str
    wheel_platform: str
    standard_library: str
    standard_library_zip: str
    """Python looks for this file beside itself to find its home, wherever it has been moved."""
    extension_modules: str
    binaries: dict[str, dict[str, str]]
    """For each conda package, the files to take, and the folder that each goes to."""


WINDOWS = Target(
    name="win32-x64",
    conda_platform="win-64",
    wheel_platform="x86_64-pc-windows-msvc",
    standard_library="Lib",
    standard_library_zip="python311.zip",
    extension_modules="DLLs",
    # Windows 10 and later have the Universal C Runtime, so conda's copy stays out.
    binaries={
        "python": {"python.exe": ".", "python3.dll": ".", "python311.dll": "."},
        "vc14_runtime": {"vcruntime140.dll": ".", "vcruntime140_1.dll": "."},
        "openssl": {"Library/bin/libssl-3-x64.dll": ".", "Library/bin/libcrypto-3-x64.dll": "."},
        "libffi": {"Library/bin/ffi-8.dll": "."},
        "libexpat": {"Library/bin/libexpat.dll": "."},
        "libzlib": {"Library/bin/zlib.dll": "."},
    },
)

LINUX = Target(
    name="linux-x64",
    conda_platform="linux-64",
    wheel_platform="x86_64-manylinux_2_28",
    standard_library="lib/python3.11",
    standard_library_zip="lib/python311.zip",
    extension_modules="lib/python3.11/lib-dynload",
    binaries={
        "python": {"bin/python3.11": "bin"},
        "openssl": {"lib/libssl.so.3": "lib", "lib/libcrypto.so.3": "lib"},
        "libffi": {"lib/libffi.so.8": "lib"},
        "libexpat": {"lib/libexpat.so.1": "lib"},
        "libzlib": {"lib/libz.so.1": "lib"},
    },
)

MACOS = Target(
    name="darwin-arm64",
    conda_platform="osx-arm64",
    wheel_platform="aarch64-apple-darwin",
    standard_library="lib/python3.11",
    standard_library_zip="lib/python311.zip",
    extension_modules="lib/python3.11/lib-dynload",
    binaries={
        "python": {"bin/python3.11": "bin"},
        "openssl": {"lib/libssl.3.dylib": "lib", "lib/libcrypto.3.dylib": "lib"},
        "libffi": {"lib/libffi.8.dylib": "lib"},
        "libexpat": {"lib/libexpat.1.dylib": "lib"},
        "libzlib": {"lib/libz.1.dylib": "lib"},
    },
)

TARGETS = {target.name: target for target in (WINDOWS, LINUX, MACOS)}
