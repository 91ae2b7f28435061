---
minor_changes:
  - examples/shop replaces examples/two-tier. It starts from an empty project, and has one description for its tiers.
  - A guest of the sandbox serves what a role installs in its home folder, so a test can tell a good release from a bad.
