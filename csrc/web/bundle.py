"""Packs the page, its scripts, the core and the UBM into one HTML file.

usage: bundle.py WASM UBM OUTPUT

Every part becomes a data: URL. So the page's policy can allow no server at all, not even its own.
"""

import base64
import hashlib
import json
import sys
from pathlib import Path
from string import Template

PAGE = Path(__file__).parent / "page"


def data_url(path: Path, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"


def bundle(wasm: Path, ubm: Path) -> str:
    parts = {script.name: data_url(script, "text/javascript") for script in sorted(PAGE.glob("*.js"))}
    main = parts.pop("main.js")
    parts["gmmc.wasm"] = data_url(wasm, "application/wasm")
    parts["default.ubm"] = data_url(ubm, "application/octet-stream")
    import_map = json.dumps({"imports": parts})
    return Template((PAGE / "index.html").read_text("utf-8")).substitute(
        style=data_url(PAGE / "style.css", "text/css"),
        import_map=import_map,
        import_map_hash=base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode(),
        main=main,
    )


if __name__ == "__main__":
    wasm, ubm, output = map(Path, sys.argv[1:])
    output.write_text(bundle(wasm, ubm), "utf-8")
