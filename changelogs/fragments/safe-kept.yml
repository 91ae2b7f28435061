---
breaking_changes:
  - Healing, autoscaling and tasks about something else no longer undo changes by hand to rules, pool members, floating
    IPs, ports, DNS records or power. To undo one, give that setting, or name the member in ``scaling_group_member``.
  - On a cloud with soft delete, a member that was deleted by hand stays restorable. To have it made again at once, name
    it in ``scaling_group_member``.
  - A member is not replaced while it has a volume or a floating IP, attached by hand, that its successor would lack.
    Detach that first. Healing goes on without it if it has ``with_volumes``.
  - A rule whose ``remote_ip_prefix``, ``remote_group``, ``protocol`` or ports are empty or null is refused, as is
    ``security_groups`` with only an empty name. Give a value, or leave the option out if that is meant.
  - An empty ``floating_ip.addresses`` is refused. List yours, or give ``floating_ip.network``.
  - With ``dns``, removing a member takes ``dns.ttl`` longer, as does a surge without floating IPs. Lower a long TTL.
  - An omitted ``floating_ip.retain`` keeps its stored value. To turn it off, set it to false.
  - What a task removes is kept if the stored settings or the task's own retain it. To have it deleted, turn ``retain``
    off in an earlier task.
bugfixes:
  - A change of ``terminate_volume`` outdates no member.
  - The group's security group is retained while a rule of another names it. Neutron would delete that rule with it.
  - An image that is larger than ``volume_size`` is refused before a member is deleted for it.
