"""`edgetrack model`: the only command that reaches the internet."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from edgetrack.cli.arguments import Subcommands, add_command
from edgetrack.detector import store
from edgetrack.errors import EdgetrackError, InputError

CHUNK_BYTES = 64 * 1024
SILENCE_S = 30  # before a download is given up


def register(commands: Subcommands) -> None:
    parser = add_command(commands, "model", _model, "fetch the model that tells people from pets and cars")
    about = f"a copy of {store.NAME} to install, in place of fetching it"
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help=about)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter  # keeps the address on one line
    parser.epilog = f"It is fetched from {store.URL}"


def _model(arguments: argparse.Namespace) -> None:
    if arguments.file:
        path = store.store_model([_read(arguments.file)], str(arguments.file))
    elif (present := store.stored_model()) and store.is_default_model(_read(present)):
        print(f"The model is already in {present}.")
        return
    else:
        path = store.store_model(_download(), "the download")
    print(f"Stored YOLOX-Nano (by Megvii, Apache-2.0) in {path}. edgetrack uses it from its next start.")


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(store.SIZE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _download() -> Iterator[bytes]:
    from http.client import HTTPException, IncompleteRead
    from urllib.request import urlopen

    from tqdm import tqdm

    try:
        with (
            urlopen(store.URL, timeout=SILENCE_S) as reply,
            tqdm(desc=store.NAME, total=store.SIZE_BYTES, unit="B", unit_scale=True, disable=None) as bar,
        ):
            while chunk := reply.read(CHUNK_BYTES):
                bar.update(len(chunk))
                yield chunk
            if reply.length:
                raise IncompleteRead(b"")
    except (OSError, HTTPException) as error:
        cause = "the download was cut short" if isinstance(error, IncompleteRead) else getattr(error, "reason", error)
        raise EdgetrackError(
            f"cannot fetch the model: {cause}. Try again, or fetch it on another machine "
            "and run `edgetrack model FILE`; `edgetrack model --help` has the address"
        ) from None
