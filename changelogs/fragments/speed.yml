---
minor_changes:
  - the scaling modules start sooner, since they import and compile less.
  - scaling_group - a rollout looks at a batch more often from the moment at which the batch before it had booted, and
    so goes on sooner.
