"""Installs one conda-forge package and what it needs: `python -m backscore.runtime.servers.fetch SPEC PREFIX`."""

import asyncio
import re
import sys
import tempfile
from pathlib import Path

import rattler


async def install(spec: str, prefix: Path) -> None:
    # Beside the prefix, so that files are linked into it rather than copied.
    with tempfile.TemporaryDirectory(dir=prefix.parent, prefix="download-") as downloads:
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:  # rattler's errors share no narrower base
        # A mirror's or proxy's address may hold a token.
        sys.exit(re.sub(r"https?://[^\s)]+", "conda-forge", " ".join(str(error).split())).rstrip("."))
