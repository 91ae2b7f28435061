# SPDX-License-Identifier: GPL-3.0-or-later
"""The oracle for promise 13, and for the variables in promise 12. It imports nothing of the product.

What a version is, it learns from the task that asked for it. Of the record it reads only the version's number.
"""

import json
from dataclasses import dataclass, field, replace

from . import readers
from .oracle import require

_DISTINCTIVE = 12
"""A shorter value could turn up in an id by chance."""


@dataclass(frozen=True)
class Version:
    recipe: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    files: str | None = None
    """None if no task has named them."""


class Versions:
    def __init__(self):
        self._known, self._current, self._published, self._secrets = {}, Version(), [], set()
        self._lost = set()
        """The versions from before a key was lost. Nothing can tell whether userdata given again is the same."""

    def note_lost_key(self):
        self._lost = set(self._known)

    def note_published(self, recipe):
        self._published += [recipe] * (self._published[-1:] != [recipe])

    def note_record(self, wishes, options):
        """The first files that a group hears of are taken for those of the versions that it has."""
        number, asked = wishes["source"].get("version", 0), self._asked(options)
        self._known = {
            key: replace(it, files=it.files or asked.files) for key, it in {number: asked, **self._known}.items()
        }
        self._current = self._known[number]

    def _asked(self, options):
        """What the task leaves out stays as the group has it."""
        lifecycle, pin = options.get("lifecycle") or {}, options.get("launch_config_version", 0)
        return Version(
            options.get("launch_spec") or (self._published and self._published[pin - 1]) or self._current.recipe,
            options.get("vars", self._current.variables),
            lifecycle["fingerprint"] if lifecycle.get("release_roles") else self._current.files,
        )

    def _shown(self, text, options):
        if variables := options.get("vars"):
            whole = (json.dumps(variables, sort_keys=True, separators=it) for it in ((",", ":"), None))
            self._secrets |= {it for it in (*map(str, variables.values()), *whole) if len(it) >= _DISTINCTIVE}
        return [form for secret in self._secrets for form in readers.forms(secret) if form in text]

    def check_write(self, write):
        if getattr(write, "body", None) and write.name != "upload_key":
            shown = self._shown(json.dumps(write.body), write.options)
            require(not shown, 12, f"{write.name} shows a reader {shown}")

    def check_result(self, result, options):
        shown = self._shown(json.dumps(vars(replace(result, writes=()))), options)
        require(not shown, 12, f"a result shows {shown}")

    def check_taken(self, group, options):
        """After a call that gave variables, and has succeeded."""
        if "vars" in options and not group["rolled_back"]:
            known, asked = (
                (it.recipe["image"], it.variables, it.files)
                for it in (self._known[group["version"]], self._asked(options))
            )
            require(known == asked, 13, f"version {group['version']} stands for both {known} and {asked}")

    def check_members(self, members, servers):
        """For the members as a result lists them."""
        for member in members:
            if member["version"] is not None and (server := servers.get(member["id"])):
                said = f"{member['name']} is said to run version {member['version']}"
                require(member["version"] in self._known, 13, f"{said}, which no task has asked for")
                differs = self._differences(member, server, self._known[member["version"]])
                require(not differs, 13, f"{said}, and has {' and '.join(differs)}")

    def _differences(self, member, server, version):
        """A difference that the result itself names, as drift or as a fallback, is no false claim."""
        told = {*member["drift"], *member["fallback"]}
        told |= {"userdata"} if self._lost or server["hand_built"] else set()
        parts = {
            "image": (server["image_name"], version.recipe["image"]),
            "flavor": (server["flavor"], version.recipe["flavor"]),
            "userdata": (server["userdata"], version.recipe.get("userdata")),
        }
        found = []
        if server["application"]:
            variables, files = server["application"]
            parts |= {"variables": (variables, version.variables), "roles": (files, version.files or files)}
            found += ["the drift `roles`, with that version's own files"] * ("roles" in told and files == version.files)
        elif server["roles_began"] or version.variables or not server["hand_built"]:
            found.append("no roles that have ended")
        return found + [
            f"the {it} {has}, not {due}" for it, (has, due) in parts.items() if has != due and it not in told
        ]

    def check_removal(self, member, variables):
        """The removal roles get the variables of the version that the member runs, unless those went with their key."""
        stand_in = member["version"] in self._lost and variables == self._current.variables
        if (known := self._known.get(member["version"])) and not stand_in:
            said = f"the removal roles of {member['name']} got {variables}, not {known.variables}"
            require(variables == known.variables, 13, said)
