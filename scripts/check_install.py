"""Installs fraudhouse outside the checkout, from a wheel and from git, and runs the demo.

The libraries are borrowed from the environment that runs this script, to save a download.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def run(*command: str | Path, cwd: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, cwd=cwd, env=environment, check=True)


def install_and_run(source: str, folder: Path) -> None:
    print(f"== {source}", flush=True)
    venv.create(folder, with_pip=True)
    run(folder / "bin/pip", "install", "--quiet", "--no-deps", source, cwd=folder)
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays unseen.
    (site_packages,) = folder.glob("lib/*/site-packages")
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(folder / "bin/fraudhouse", "demo", "demo", cwd=folder)
    package = (folder / "demo/dbt_packages/fraudhouse").resolve()
    if not package.is_relative_to(folder):
        sys.exit(f"The demo used {package}, which is not the installed copy.")
    run(folder / "bin/fraudhouse", "status", cwd=folder / "demo")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        run(sys.executable, "-m", "build", "--quiet", "--outdir", scratch, cwd=CHECKOUT)
        (wheel,) = scratch.glob("*.whl")
        install_and_run(str(wheel), scratch / "from_wheel")
        install_and_run(f"git+{CHECKOUT.as_uri()}", scratch / "from_git")


if __name__ == "__main__":
    main()
