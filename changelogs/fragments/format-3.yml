---
breaking_changes:
  - Records are written in format 3, which 0.1.0 and 0.2.0 refuse. Upgrade every controller and execution environment of
    a project together, those that only read the inventory too. A group is converted by the first run that writes to it,
    and there is no way back. No member becomes outdated. See docs/upgrading.md.
bugfixes:
  - A large group's record no longer drops the ids of its resources. It is packed, and holds 1,000 members with their
    volumes, pools and DNS names. A run that would outgrow it is refused before its first write.
