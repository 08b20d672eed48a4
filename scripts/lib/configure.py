"""Change settings in a config file, keeping its comments and the rest as they are.

Usage: configure.py FILE, with KEY=VALUE items on standard input, each ended by a NUL, so that no
password shows among the processes' arguments. The file is left alone unless the result is valid.
"""

import json
import re
import shutil
import sys
from pathlib import Path

from edgetrack.errors import InputError
from edgetrack.settings.load import read_sources

NOT_TEXT = ("mqtt.port", "mqtt.tls", "web.enabled")


def with_setting(text: str, key: str, value: str) -> str:
    section, _, name = key.rpartition(".")
    line = f"{name} = {value if key in NOT_TEXT else json.dumps(value, ensure_ascii=False)}"
    start = 0
    if section:
        if not (header := re.search(rf"^[ \t]*\[{section}\].*\n", text, re.MULTILINE)):
            return f"{text}\n[{section}]\n{line}\n"
        start = header.end()
    next_header = re.compile(r"^[ \t]*\[[\w\"']+.*\]\s*(#.*)?$", re.MULTILINE).search(text, start)
    end = next_header.start() if next_header else len(text)
    for lead in (r"[ \t]*", r"# "):  # the line that sets it, or else its commented example
        if found := re.compile(rf"^{lead}{name}[ \t]*=.*", re.MULTILINE).search(text, start, end):
            return text[: found.start()] + line + text[found.end() :]
    return f"{text[:start]}{line}\n{text[start:]}"


def main(path: Path) -> None:
    original = text = path.read_text("utf-8-sig")
    for item in sys.stdin.read().split("\0")[:-1]:
        text = with_setting(text, *item.split("=", 1))
    if text == original:
        return
    draft = path.with_name(f"{path.name}.new")
    draft.touch(0o600)
    try:
        draft.write_text(text, "utf-8")
        read_sources(draft).settings()
        shutil.chown(draft, path.owner(), path.group())
        shutil.copymode(path, draft)
        draft.replace(path)
    except InputError as error:
        print(f"{path} was not changed: {str(error).replace(str(draft), str(path))}", file=sys.stderr)
        sys.exit(2)
    finally:
        draft.unlink(missing_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
