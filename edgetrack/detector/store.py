"""The default model: where it is kept, and how it gets there."""

import os
from collections.abc import Iterable
from pathlib import Path

from edgetrack.errors import EdgetrackError, InputError

NAME = "yolox_nano.onnx"
URL = f"https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/{NAME}"
SIZE_BYTES = 3_659_407
SHA256 = "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d"
SYSTEM_FOLDER = Path("/usr/local/share/edgetrack")  # the service can read no home folder


def model_folders() -> list[Path]:
    """Where the model is looked for, in order. It is stored in the first."""
    if data_home := os.environ.get("XDG_DATA_HOME"):
        return [Path(data_home) / "edgetrack"]
    if os.geteuid() == 0:
        return [SYSTEM_FOLDER]
    # Unlike Path.home, this gets by with an account that has no home, as in a container.
    return [Path(os.path.expanduser("~/.local/share/edgetrack")), SYSTEM_FOLDER]  # noqa: PTH111


def stored_model() -> Path | None:
    """The file that `edgetrack model` stored, if there is one."""
    return next((folder / NAME for folder in model_folders() if os.access(folder / NAME, os.F_OK)), None)


def is_default_model(content: bytes) -> bool:
    import hashlib

    return hashlib.sha256(content).hexdigest() == SHA256


def store_model(chunks: Iterable[bytes], source: str) -> Path:
    """Check what comes from `source` and store it. A failure leaves the stored model as it was."""
    import tempfile

    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > SIZE_BYTES:
            break
    if not is_default_model(bytes(content)):
        cause = f"it has {len(content)} of {SIZE_BYTES} bytes" if len(content) < SIZE_BYTES else "its SHA-256 differs"
        raise InputError(f"{source} is not {NAME}: {cause}. To use a model of your own, set detector.model")
    folder = model_folders()[0]
    umask = os.umask(0o022)  # the service's account must be able to read what root stores
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as drafts, (Path(drafts) / NAME).open("wb") as draft:
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
            return Path(draft.name).replace(folder / NAME)
    except OSError as error:
        raise EdgetrackError(f"cannot store the model in {folder}: {error.strerror}") from None
    finally:
        os.umask(umask)
