---
minor_changes:
  - >-
    scaling_group_member - `state: adopted` takes in servers that something else made, with their ports, floating IP and
    volumes and with no restart. `state: detached` lets a member's server go on outside the group.
  - >-
    The module scaling_group_adopt, and the role and playbook adopt, make a group from servers that run or from a Heat
    stack, and have Heat let go without `abandon`.
  - Members show `server_name` and `adopted`.
