---
minor_changes:
  - >-
    scaling_group - ``rollout: {undo: true}`` goes back to the version that served before, recipe and variables alike,
    and leaves no pin. The playbook ``rollout`` takes it as ``rollout_undo``. Messages advise it in place of a pin.
