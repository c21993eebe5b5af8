"""Take the screenshots in docs/screens: `python -m tests.tools.screenshots`.

It needs tmux, rsvg-convert and the DejaVu fonts.
"""

import io
import subprocess
import tempfile
import time
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.support.terminal import Terminal

ROOT = Path(__file__).parents[2]
SIZE = (110, 26)
FRAME = """<svg viewBox="0 0 {terminal_width} {terminal_height}" xmlns="http://www.w3.org/2000/svg">
<style>.matrix {{ font-family: "DejaVu Sans Mono"; font-size: {char_height}px; }} {styles}</style>
<defs>{lines}</defs><rect width="100%" height="100%" fill="#0c0c0c"/>
{backgrounds}<g class="matrix" xml:space="preserve">{matrix}</g></svg>"""
TO_THE_FORM = [("x", "ran unasked"), ("c", "RED")]
TO_GREEN = [("C-s", "ORIGINAL"), ("C-s", "Wrote"), ("r", "Red:"), ("a", "f for the fix")]
SHOTS = {
    "tree": ("mail-timeout", [("e", "of"), ("Enter", "SPAN"), ("e", "first attempts")]),
    "overview": ("mail-timeout", [("o", "With a signal")]),
    "suspects": ("", [("x", "ran unasked")]),
    "form": ("", TO_THE_FORM),
    "preview": ("", [*TO_THE_FORM, ("C-s", "ORIGINAL")]),
    "attempts": (None, [*TO_THE_FORM, *TO_GREEN, ("f", "Press a"), ("a", "nothing else broke")]),
}
"""Each has its sample, "" for all samples or None for the demo, and keys with what they show."""


def save_png(styled_screen, width, path):
    console = Console(record=True, width=width, file=io.StringIO())
    console.print(Text.from_ansi(styled_screen.rstrip("\n")), no_wrap=True, crop=True)
    svg = console.export_svg(theme=MONOKAI, code_format=FRAME, font_aspect_ratio=0.602)
    subprocess.run(["rsvg-convert", "-o", path], input=svg.encode(), check=True)


def main():
    folder = ROOT / "docs" / "screens"
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as state:
        for name, (sample, steps) in SHOTS.items():
            path = (
                "demo"
                if sample is None
                else ROOT / "sample_traces" / (sample and f"{sample}.jsonl")
            )
            with Terminal(["spanpin", path], SIZE, cwd=state, XDG_STATE_HOME=state) as terminal:
                terminal.wait_for("REQUEST")
                for keys, shown in steps:
                    time.sleep(0.5)
                    terminal.press(keys)
                    terminal.wait_for(shown)
                time.sleep(0.5)
                save_png(terminal.screen(styled=True), SIZE[0], folder / f"{name}.png")


if __name__ == "__main__":
    main()
