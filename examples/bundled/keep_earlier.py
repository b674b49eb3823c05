"""When the bundled weights change: `keep_earlier.py OLD.onnx NEW.onnx onepass-0_N.npz`.

Then add the release to `howfar.models.shipped.EARLIER`, and name its interval files likewise.
"""

import sys
from pathlib import Path

import onnx

from howfar.models.differences import save_difference

_SMALLEST_BYTES = 1000


def main(old: bytes, new: bytes, out: Path) -> None:
    before, after = (
        {tensor.name: tensor.raw_data for tensor in onnx.load_from_string(file).graph.initializer}
        for file in (old, new)
    )
    spans = [
        (old.index(values), new.index(after[name]), len(values))
        for name, values in before.items()
        if len(after.get(name, b"")) == len(values) >= _SMALLEST_BYTES
    ]
    save_difference(out, old, new, spans)


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_bytes(), Path(sys.argv[2]).read_bytes(), Path(sys.argv[3]))
