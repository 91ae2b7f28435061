---
minor_changes:
  - >-
    scaling_group - ``method: auto`` in ``rolling_update`` and ``rollout`` updates metadata, tags, the description,
    security groups, address pairs and new data volumes live, resizes a member for another flavor, and replaces it only
    for the rest. The result lists such members under ``updated`` and ``resized``.
  - >-
    scaling_group - ``rollout: {drifted: true}`` brings members that were changed by hand back to their recipe.
  - rollout role - add ``rollout_method`` and ``rollout_drifted``.
