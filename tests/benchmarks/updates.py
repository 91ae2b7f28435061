# SPDX-License-Identifier: GPL-3.0-or-later
"""A change of one metadata item on 20 members, live and by replacing them. See docs/contributing/benchmarks.md."""

from tests.integration.scaling.support import SPEC, ids, web

from .rig import alone, fresh_project, measured, print_table, require_size

SIZE = 20
WAYS = {
    "`method: auto`": {"method": "auto"},
    "Replaced, all at once": {"method": "replace", "max_unavailable": "100%"},
    "Replaced, one at a time": {"method": "replace"},
}


def main() -> None:
    found = {}
    with alone() as sandbox, fresh_project(sandbox) as project:
        project.module("scaling_group", **web(SIZE))
        for way, terms in WAYS.items():
            before = set(ids(project).values())
            with measured(sandbox) as run, project.recording() as log:
                spec = {**SPEC, "metadata": {"way": way}}
                project.module(
                    "scaling_group", name="web", launch_spec=spec, rollout=terms, health_check={"type": "status"}
                )
            require_size(project, SIZE)
            if any(server["metadata"].get("way") != way for server in project.servers()):
                raise SystemExit(f"{way} left members without the new metadata.")
            found[way] = run.seconds, len(log.requests), len(set(ids(project).values()) - before)
    (live, _requests, booted), *replacements = found.values()
    rows = (
        [way, f"{seconds:.1f}", f"{seconds / live:.1f} x", requests, boots]
        for way, (seconds, requests, boots) in found.items()
    )
    print_table([f"New metadata on {SIZE} members", "Seconds", "Against live", "Requests", "Boots"], rows)
    if booted or any(5 * live > seconds for seconds, requests, boots in replacements):
        raise SystemExit("The live update booted a server, or took more than a fifth of the time of a replacement.")


if __name__ == "__main__":
    main()
