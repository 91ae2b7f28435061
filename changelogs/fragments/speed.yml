---
minor_changes:
  - All modules - on the controller's own machine they run from the installed files, so that Ansible need not pack them
    for each playbook. With ``async``, ``become`` or another connection they are packed as before.
    Otherwise their options pass through a private temporary file, even with pipelining on.
