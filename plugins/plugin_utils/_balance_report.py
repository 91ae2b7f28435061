# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A balance's loads before and after, as a text table and as a page."""

from __future__ import annotations

from ._page import document, escape
from ._wording import Json, aligned, counted, natural

_STYLE = """
.bar { display: inline-block; width: 10rem; height: .8rem; margin-right: .6rem; background: var(--line); }
.bar span { display: block; height: 100%; background: var(--dim); } .after span { background: var(--ok); }
"""


def table(balance: Json) -> list[str]:
    cells = [("HOST", "ZONE", "BEFORE", "AFTER", "SERVERS", "")]
    cells += [
        (
            host["name"],
            host["availability_zone"],
            _load(host, "before"),
            _load(host, "after"),
            _servers(host),
            _remark(host),
        )
        for host in _hosts(balance)
    ]
    return [*aligned(cells), verdict(balance)]


def page(balance: Json, note: str = "") -> str:
    loads = [
        f'<tr><th scope="row">{escape(host["name"])}<small>{escape(_remark(host))}</small></th>'
        f"<td>{escape(host['availability_zone'])}</td>{_bar(host, 'before')}{_bar(host, 'after')}"
        f"<td>{escape(_servers(host))}</td></tr>"
        for host in _hosts(balance)
    ]
    keys = ("name", "source", "destination", "method", "status")
    moves = ["<tr>" + "".join(f"<td>{escape(move[key])}</td>" for key in keys) + "</tr>" for move in balance["moves"]]
    body = [
        f'<p class="verdict {"ok" if balance["balanced"] else "soft"}">{escape(verdict(balance))}</p>',
        *_section("Loads", ("Host", "Zone", "Before", "After", "Servers"), loads),
        *_section("Moves", ("Server", "From", "To", "Method", "Status"), moves),
    ]
    return document("Host balance", note, _STYLE, body)


def verdict(balance: Json) -> str:
    made = [move for move in balance["moves"] if move["status"] != "failed"]
    moves = counted(len(made), "planned move" if any(move["status"] == "planned" for move in made) else "move")
    if balance["mode"] == "pack":
        used = [sum(host[f"servers_{when}"] > 0 for host in balance["hosts"]) for when in ("before", "after")]
        effect = f"hosts in use go from {used[0]} to {used[1]}, filled up to {balance['threshold']:g}%"
    else:
        gaps = f"{balance['spread_before']:g} to {balance['spread_after']:g}"
        effect = f"the widest gap goes from {gaps} points, with a threshold of {balance['threshold']:g}"
    return f"{moves}, by {balance['resource']}: {effect}"


def _hosts(balance: Json) -> list[Json]:
    return sorted(balance["hosts"], key=lambda host: (natural(host["availability_zone"]), natural(host["name"])))


def _load(host: Json, when: str) -> str:
    return f"{host[f'load_{when}']:.1f}%"


def _servers(host: Json) -> str:
    before, after = host["servers_before"], host["servers_after"]
    return str(before) if before == after else f"{before} -> {after}"


def _remark(host: Json) -> str:
    return "" if host["included"] else "left out: " + ("down" if host["state"] == "down" else "disabled")


def _bar(host: Json, when: str) -> str:
    width = min(host[f"load_{when}"], 100)
    return f'<td><span class="bar {when}"><span style="width: {width:.1f}%"></span></span>{_load(host, when)}</td>'


def _section(title: str, columns: tuple[str, ...], rows: list[str]) -> list[str]:
    head = "".join(f'<th scope="col">{column}</th>' for column in columns)
    opening = f'<h2>{title}</h2>\n<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>'
    return [opening, *rows, "</tbody></table></div>"] if rows else []
