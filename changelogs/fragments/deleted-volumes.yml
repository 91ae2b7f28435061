---
minor_changes:
  - >-
    scaling_group - the summary of a group's deletion names the volumes that go with it, also in check mode.
  - >-
    scaling_group_member - when a replacement is refused because it names a member, the message gives that server's
    id.
