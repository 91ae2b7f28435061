---
bugfixes:
  - scaling_group - a ``health_check`` without a ``type`` no longer lets a new server into a pool that is in use before
    the server answers.
