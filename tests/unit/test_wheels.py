"""Installing RTS must need no compiler: every run-time dependency in uv.lock has a wheel everywhere."""

import tomllib
from pathlib import Path

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

PACKAGES = tomllib.loads((Path(__file__).parents[2] / "uv.lock").read_text())["package"]


def manylinux(machine):
    return [f"manylinux_2_{glibc}_{machine}" for glibc in range(5, 29)] + [f"manylinux2014_{machine}"]


# Linux with glibc 2.28, and macOS 14
PLATFORMS = {
    ("Linux", "x86_64"): manylinux("x86_64"),
    ("Linux", "aarch64"): manylinux("aarch64"),
    ("Darwin", "x86_64"): list(tags.mac_platforms((14, 0), "x86_64")),
    ("Darwin", "arm64"): list(tags.mac_platforms((14, 0), "arm64")),
}


def installed(environment):
    """The locked packages that RTS brings in, without its extras and development tools."""
    found, seen = {}, set()
    waiting = [{"name": "rts-sentiment"}]
    while waiting:
        wanted = waiting.pop()
        if repr(wanted) in seen or (
            "marker" in wanted and not Marker(wanted["marker"]).evaluate(environment)
        ):
            continue
        seen.add(repr(wanted))
        (package,) = (
            each
            for each in PACKAGES
            if each["name"] == wanted["name"] and wanted.get("version") in (None, each["version"])
        )
        found[package["name"]] = package
        waiting += package.get("dependencies", [])
        for extra in wanted.get("extra", []):
            waiting += package["optional-dependencies"][extra]
    del found["rts-sentiment"]
    return found


@pytest.mark.parametrize("minor", [11, 12, 13, 14])
@pytest.mark.parametrize(("system", "machine"), PLATFORMS)
def test_every_dependency_has_a_wheel(system, machine, minor):
    platforms = PLATFORMS[system, machine]
    usable = {
        *tags.cpython_tags((3, minor), [f"cp3{minor}"], platforms),
        *tags.compatible_tags((3, minor), f"cp3{minor}", platforms),
    }
    packages = installed(
        {
            "python_version": f"3.{minor}",
            "python_full_version": f"3.{minor}.0",
            "platform_system": system,
            "sys_platform": system.lower(),
            "platform_machine": machine,
        }
    )
    assert "numpy" in packages
    assert ("onnxruntime" in packages) == ((system, machine, minor) != ("Darwin", "x86_64", 14))
    lacking = [
        name
        for name, package in packages.items()
        if not any(
            usable & parse_wheel_filename(wheel["url"].rpartition("/")[2])[3]
            for wheel in package.get("wheels", [])
        )
    ]
    assert lacking == []
