# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that several scaling modules share."""

from __future__ import annotations

from textwrap import indent

_RECIPE = r"""
image:
  description: The name or id of the image. Required.
  type: str
image_exclude:
  description: Text that the image's name must not contain.
  type: str
flavor:
  description: The name or id of the flavor. Either this or C(flavor_ram) is required.
  type: str
flavor_ram:
  description: Take the smallest flavor that the project can boot with at least this many MiB of RAM.
  type: int
flavor_include:
  description: With C(flavor_ram), text that the flavor's name must contain.
  type: str
network:
  description:
    - The name or id of the network for the server's one NIC.
    - Either this or C(nics) is needed unless clouds.yaml names a C(default_interface), or the project sees exactly one
      network that is not external.
  type: str
nics:
  description:
    - One entry for each NIC, in order, with C(net-name) or C(net-id), and optionally C(tag).
    - C(subnet) is the name or id of the subnet from which the NIC gets its address.
    - C(allowed_address_pairs) lists further addresses that the NIC may use, each with C(ip_address) and optionally
      C(mac_address).
    - C(vnic_type) is Neutron's, such as V(direct). C(port_security) goes over the network's setting.
    - An entry may be a string, such as C(net-name=front,net-name=back).
    - Ports and addresses are refused. Use the scaling group's C(fixed_ips).
  type: list
  elements: raw
key_name:
  description: The name of a key pair. Key pairs belong to a user, so everyone who scales the group needs one so named.
  type: str
security_groups:
  description:
    - Names or ids of security groups. A scaling group's own comes on top of these.
    - The name of another scaling group that has C(security_group_rules) stands for that group's own.
    - Without this option members get the project's C(default) group. An empty list leaves that out if the scaling
      group has C(security_group_rules).
  type: list
  elements: str
userdata:
  description:
    - Data for cloud-init or the like, of at most 49,149 bytes in UTF-8.
    - It is stored encrypted, so that a member of the project can read it and a reader cannot. The key is the data of a
      private image, which is made when it is first needed. Modules return only a keyed hash.
    - If the environment variable C(FLOTILLA_KEY) is set, that is the key. A cloud that forbids uploads needs it.
    - A dict or a list, such as an Ignition configuration, reaches the guest as JSON.
  type: str
  aliases: [user_data]
metadata:
  description:
    - Server metadata, as a dict or as a string such as C(a=1,b=2).
    - C(flotilla:migration) says how the members may be moved, as in M(flotilla.openstack.server_migrate).
  type: raw
  aliases: [meta]
substitute:
  description:
    - Give each member its own C(userdata) and C(metadata) values, by filling in C(%name%), C(%slot%), C(%group%),
      C(%zone%), C(%fixed_ip%) and C(%floating_ip%). All other text stays as it is.
    - C(%volume:NAME%) becomes the path of that one of C(data_volumes) under C(/dev/disk/by-id).
    - It is refused for compressed userdata.
  type: bool
  default: false
tags:
  description: Server tags, at most 48.
  type: list
  elements: str
config_drive:
  description: Whether servers get a config drive.
  type: bool
  default: false
description:
  description: The servers' description.
  type: str
scheduler_hints:
  description: Hints for Nova's scheduler. For C(group), use the scaling group's C(placement).
  type: dict
availability_zone:
  description: The zone for members of groups that have no C(availability_zones).
  type: str
boot_from_volume:
  description: Whether each server boots from a volume of its own, made from the image.
  type: bool
  default: false
volume_size:
  description: The size of the boot volume in GiB.
  type: int
volume_type:
  description: The name or id of the boot volume's type.
  type: str
terminate_volume:
  description: Whether the boot volume is deleted with its server. If not, it is retained until the group is purged.
  type: bool
  default: true
data_volumes:
  description:
    - Volumes that each slot gets. They pass from one of its servers to the next.
    - A slot keeps their order, and gets a new one last. Find them by C(%volume:NAME%), as device names may change.
  type: list
  elements: dict
  suboptions:
    name:
      description: Tells the slot's volumes apart, also across versions. Slot 3 of C(web) names it C(web-3-NAME).
      type: str
      required: true
    size:
      description: In GiB. A volume that exists is extended while it is in use. It never shrinks.
      type: int
      required: true
    volume_type:
      description: The name or id of the volume's type.
      type: str
    retain:
      description: Whether the volume is kept when its slot is removed. It returns when the slot does.
      type: bool
      default: true
auto_ip:
  description: Refused if true. Use the scaling group's C(floating_ip).
  type: bool
  aliases: [auto_floating_ip, public_ip]
floating_ips:
  description: Refused. Use the scaling group's C(floating_ip.addresses).
  type: list
  elements: str
floating_ip_pools:
  description: Refused. Use the scaling group's C(floating_ip.network).
  type: list
  elements: str
reuse_ips:
  description: Refused if true. Use the scaling group's C(floating_ip.addresses).
  type: bool
delete_ips:
  description: Refused if false. Use the scaling group's C(floating_ip.retain).
  type: bool
  aliases: [delete_fip]
volumes:
  description: Refused. Use C(data_volumes).
  type: list
  elements: str
boot_volume:
  description: Refused. Use C(boot_from_volume).
  type: str
  aliases: [root_volume]
"""


_SHOWN = r"""
image_id:
  description: As results show it. It counts over the name in C(image), unless that was changed, which is an error.
  type: str
flavor_id:
  description: As results show it. It counts over the name in C(flavor), unless that was changed, which is an error.
  type: str
userdata_sha256:
  description: As results show it. Without C(userdata), it stands for the userdata that the group has under that hash.
  type: str
"""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  lifecycle:
    description:
      - Lets the caller run hooks. The collection's roles use it; a playbook rarely needs to.
      - The module does all that it can, and returns in RV(ignore:pending) the members that wait for a hook.
    type: dict
    suboptions:
      hold_added:
        description: Report each new server until it is named in O(lifecycle.configured). A rollout waits for that.
        type: bool
        default: false
      hold_removals:
        description: Delete no server that has run until it is named in O(lifecycle.released).
        type: bool
        default: false
      configured:
        description: The C(handle) of each pending member whose hook for added members has finished.
        type: list
        elements: str
        default: []
      released:
        description: The C(handle) of each pending member whose removal hook has finished.
        type: list
        elements: str
        default: []
      action_roles:
        description: The names of the roles that the caller runs for C(rollout.action), on each of C(pending.acting).
        type: list
        elements: str
        default: []
        version_added: 0.3.0
      host:
        description: The name of the machine on which the caller runs.
        type: str
        version_added: 0.3.0
      pid:
        description: The id of the caller's process there. While that lives, no other run takes its roles over.
        type: int
        version_added: 0.3.0
      given_up:
        description: The C(handle) of each member whose hook or roles have failed, and are not tried again in this run.
        type: list
        elements: str
        default: []
        version_added: 0.3.0
      not_acted:
        description: The C(handle) of each member on which O(lifecycle.action_roles) have failed in this run.
        type: list
        elements: str
        default: []
        version_added: 0.3.0
      acted:
        description: The C(handle) of each pending member on which O(lifecycle.action_roles) have ended.
        type: list
        elements: str
        default: []
        version_added: 0.3.0
      failed:
        description: The C(handle) of each new member whose hook has failed. With C(rollback), the group then goes back.
        type: list
        elements: str
        default: []
      broken:
        description:
          - The C(handle) of each new member on which the roles began and failed. Name it in every later call too.
          - If its server has never served, the next run with roles that does not name it makes the server afresh.
        type: list
        elements: str
        default: []
        version_added: 0.3.0
      one_batch:
        description: Return after one batch of a rollout. A call that reports finished hooks begins no new batch.
        type: bool
        default: false
      required:
        description:
          - The group remembers this. While it is true, a run with no hooks at all may not remove or replace a member.
            A hook that the group has had is required in any case.
          - V(false) together with O(skip_hooks) makes the group forget which hooks it has had.
        type: bool
      roles:
        description: The holds for which the caller runs roles. A later run with only a tasks file lacks them.
        type: list
        elements: str
        choices: [added, removing]
        default: []
      fingerprint:
        description:
          - Stands for the files of the roles that the caller has.
          - A member that gets a version from other files than that version's has the drift V(roles).
        type: str
      release_roles:
        description: Make O(lifecycle.fingerprint) that of the wanted version. Other files are then a new version.
        type: bool
        default: false
      key:
        description: A random text. With it, C(pending.vars) has the variables for each pending member, encrypted.
        type: str
      continues:
        description: An earlier call of the same run had these options.
        type: bool
        default: false
  skip_hooks:
    description: Add, remove and replace members although the group has had roles or hooks that this run lacks.
    type: bool
    default: false
  fenced:
    description:
      - The ids of servers whose hosts you know to be powered off. These are deleted even if they do not stop.
      - Any other server with a disk that outlives it is deleted only once it was seen to stop. One that does not stop
        within O(timeout) stays, and the task fails with the code V(not_stopped).
      - If such a guest still runs, it and its successor write to the same volume. This is never stored.
    type: list
    elements: str
    default: []
"""

    RECIPE = "options:" + indent(_RECIPE, "  ")

    INLINE_RECIPE = r"""
options:
  launch_spec:
    description:
      - The options of M(flotilla.openstack.launch_config), inline, instead of O(launch_config).
      - The one that a result shows for the group can be given back, as it is or with changes.
    type: dict
    suboptions:""" + indent(_RECIPE + _SHOWN, "      ")
