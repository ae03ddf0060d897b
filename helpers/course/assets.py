"""Copy KaTeX and reveal.js from their npm packages, so that pages work without a network."""

import filecmp
import shutil
import subprocess
from pathlib import Path

from helpers.course.notebooks import ROOT

WEB_DIRECTORY = Path(__file__).with_name("web")
NPM_DIRECTORY = ROOT / "build" / "npm"
PACKAGE_FILES = {
    "katex": ["LICENSE", "dist/katex.min.js", "dist/katex.min.css", "dist/fonts/*.woff2"],
    "reveal.js": ["LICENSE", "dist/reveal.js", "dist/reveal.css"],
}


def copy_assets(output_directory: Path) -> None:
    """Write the scripts, styles and fonts that the pages load.

    Parameters
    ----------
    output_directory : Path
        Receives a directory `assets`. The first call downloads the packages with npm.
    """
    _install_packages()
    for package, patterns in PACKAGE_FILES.items():
        package_directory = NPM_DIRECTORY / "node_modules" / package
        for source in (path for pattern in patterns for path in package_directory.glob(pattern)):
            name = source.relative_to(package_directory).as_posix().removeprefix("dist/")
            target = output_directory / "assets" / package / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    shutil.copyfile(WEB_DIRECTORY / "render_math.js", output_directory / "assets/render_math.js")


def _install_packages() -> None:
    manifest = WEB_DIRECTORY / "package.json"
    installed_manifest = NPM_DIRECTORY / "node_modules" / ".installed.json"
    if installed_manifest.exists() and filecmp.cmp(manifest, installed_manifest, shallow=False):
        return
    npm = shutil.which("npm")
    if npm is None:
        raise OSError("npm is not on PATH. Install Node.js 26, to download KaTeX and reveal.js")
    NPM_DIRECTORY.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(manifest, NPM_DIRECTORY / "package.json")
    options = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
    if subprocess.run([npm, "install", *options], cwd=NPM_DIRECTORY, check=False).returncode:
        raise OSError("npm could not install KaTeX and reveal.js. The first build needs a network")
    shutil.copyfile(manifest, installed_manifest)
