# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a group's run does with the marks that a move or a host's drain has left on a member."""

from __future__ import annotations

from ...._cloud import moves
from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...._placement.member_marks import DRAINED_KEY, STOPPED_KEY, DrainMark, encode_drained
from ...model.by_hand import is_cut_off
from ...model.context import Context, Site
from ...model.plan import Items
from ...model.snapshot import Effect, Server
from ...policy.health import Health, Verdict, judge
from ...policy.holds import is_asleep, is_waking
from ...policy.status import lacks_traffic
from .writes import MarkServer, OnServer


class ClearDrainMark(OnServer):
    action = "clear_mark"
    optional = True

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"drained": None}})

    def send(self, cloud: Cloud) -> Effect:
        moves.delete_metadata(cloud, self.server.id, DRAINED_KEY)
        return self.expected()


@frozen
class SetDrainMark(OnServer):
    action = MarkServer.action
    optional = True

    drained: DrainMark

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"drained": self.drained}})

    def send(self, cloud: Cloud) -> Effect:
        moves.set_metadata(cloud, self.server.id, DRAINED_KEY, encode_drained(self.drained))
        return self.expected()


class ClearStopMark(OnServer):
    action = "clear_mark"
    optional = True

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"stopped_by_drain": False}})

    def send(self, cloud: Cloud) -> Effect:
        moves.delete_metadata(cloud, self.server.id, STOPPED_KEY)
        return self.expected()


def take_over(context: Context, site: Site, server: Server) -> Items:
    """From here on the group sees to its traffic. All that a later move still has to know is whether it is sick."""
    mark, member = server.drained, site.member
    if mark and (server.runs or is_waking(member)) and not is_cut_off(context.world, member):
        verdict = _verdict(context, site, mark)
        if verdict and (mark.sick or verdict.surely_failed):
            if mark != (sick := mark._replace(pooled=False, served=True, sick=True)):
                yield SetDrainMark(site.label("it has failed its health check since its move"), server, sick)
        elif not (verdict and verdict.pending):
            yield ClearDrainMark(site.label("a move has left it to the group to give it traffic"), server)
    if server.stopped_by_drain and server.status == "ACTIVE" and not server.task:
        yield ClearStopMark(site.label("it runs again after the maintenance of its host"), server)


def clear_once_healthy(context: Context, site: Site) -> Items:
    """For a mark that `take_over` keeps. The run makes the health check first, and waits for its verdict."""
    server, member = site.turn.server, site.member
    if not (server and server.drained and (verdict := _verdict(context, site, server.drained))):
        return
    if server.locked or server.status == "ERROR" or (site.planned and member.replacement):
        return
    if server.came_back_sick:  # its mark alone is no reason to wait out another grace period
        awaited = site.planned or is_asleep(member) or lacks_traffic(context.world, member)
        due = awaited or verdict.health in (Health.HEALTHY, Health.UNDECIDED)
    else:
        due = verdict.pending
    if due:
        yield ClearDrainMark(site.label("it has passed its health check since its move"), server)


def _verdict(context: Context, site: Site, mark: DrainMark) -> Verdict | None:
    """None if it would tell a later move nothing: the member failed before too, or the check needs no probe."""
    telling = (mark.served or mark.sick) and context.group.check.probes
    return judge(context, site.member, site.turn, monitors=False) if telling else None
