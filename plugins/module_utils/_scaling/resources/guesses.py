# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A recipe that was worked out from running servers lacks their userdata and hand-made set-up. It boots nothing."""

from __future__ import annotations

from ..model.context import Context, Site
from ..model.group import Group
from ..model.handover import GUESSED, is_guessed
from ..model.phases import Builder
from ..model.plan import Items, Problem
from ..model.world import Dispensable, World
from ..options.declaring import Declared, Declarer
from .volume.model import BOOT, find


class Guesses(Dispensable, Declarer, Builder):
    settings = (GUESSED,)

    def concerns(self, world: World) -> bool:
        return bool(GUESSED.of(world.group))

    def declare(self, task: Declared, group: Group) -> Group:
        """To give the very same recipe is to vouch for it."""
        given = task.options["launch_spec"] or task.options["launch_config"]
        vouched = group.spec.bare.digest if given and not group.rejection else None
        return GUESSED.set(group, tuple(it for it in GUESSED.of(group) if it != vouched))

    def check(self, context: Context, site: Site) -> Items:
        if is_guessed(context.group, site.recipe) and not _boots_from_its_own_volume(site):
            yield Problem(
                f"Group '{context.group.name}' cannot boot {site.member.name}: its recipe was only guessed from "
                "adopted servers, and would lack their userdata and all that was set up by hand. Give scaling_group a "
                "`launch_spec` or a `launch_config`. If the `launch_spec` that scaling_group_info shows is enough, "
                "give that.",
                refuses=True,
            )


def _boots_from_its_own_volume(site: Site) -> bool:
    member, spec = site.member, site.recipe.spec
    put_back = member.slot and member.slot.replacement and member.slot.replacement.former == spec.digest
    refilled = member.server is None and find(member, BOOT, spec.bare.digest, site.turn.number)
    return bool(spec.boot_volume and (put_back or refilled))
