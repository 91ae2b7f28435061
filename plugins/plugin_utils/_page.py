# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the reports' pages share: a frame that runs and loads nothing, its style, and escaping."""

from __future__ import annotations

import html
from collections.abc import Iterable

SIGNS = {"hard": "&#10006; ", "soft": "&#9650; ", "ok": ""}  # for each class of colour, so that it is not the only mark
_STYLE = """
:root { color-scheme: light dark; --page: #fff; --ink: #1c2430; --dim: #5b6675; --line: #d8dde4; --head: #f3f5f8;
  --hard: #a4161a; --hard-bg: #fde3e3; --soft: #7a4b00; --soft-bg: #fff1cf; --ok: #17603a; --ok-bg: #e4f4ea; }
@media (prefers-color-scheme: dark) { :root { --page: #14181e; --ink: #e4e8ee; --dim: #9aa5b4; --line: #333c49;
  --head: #1d232c; --hard: #ffb0b0; --hard-bg: #54191b; --soft: #ffd98a; --soft-bg: #4a3508; --ok: #9fe0b9;
  --ok-bg: #16352a; } }
body { margin: 2rem; font: 15px/1.45 system-ui, sans-serif; background: var(--page); color: var(--ink); }
h1 { margin: 0; font-size: 1.5rem; } h2 { margin: 1.8rem 0 .6rem; font-size: 1.1rem; }
p { margin: .4rem 0; } small, .dim { color: var(--dim); font-weight: normal; } small { display: block; }
.verdict { display: inline-block; margin-top: .8rem; padding: .5rem .9rem; border-radius: 6px; font-weight: 600; }
.scroll { overflow: auto; max-height: 85vh; }
table { border-collapse: separate; border-spacing: 0; border: solid var(--line); border-width: 1px 0 0 1px; }
th, td { padding: .4rem .7rem; border: solid var(--line); border-width: 0 1px 1px 0; text-align: left;
  vertical-align: top; }
th { background: var(--head); } thead th { position: sticky; top: 0; z-index: 1; white-space: nowrap; }
.hard { background: var(--hard-bg); color: var(--hard); font-weight: 600; }
.soft { background: var(--soft-bg); color: var(--soft); } .ok { background: var(--ok-bg); color: var(--ok); }
@media print { .scroll { max-height: none; overflow: visible; } }
"""


def document(title: str, note: str, style: str, body: Iterable[str]) -> str:
    """`body` is HTML."""
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title>\n<style>{_STYLE}{style}</style>\n</head>\n<body>",
            f'<h1>{escape(title)}</h1>\n<p class="dim">{escape(note)}</p>',
            *body,
            "</body>\n</html>\n",
        ]
    )


def escape(value: object) -> str:
    """Braces too, so that nothing further on can take a name for a template."""
    return html.escape(str(value)).replace("{", "&#123;").replace("}", "&#125;")
