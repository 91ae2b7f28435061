---
title: flotilla.openstack
changes_file: changelog.yaml
changes_format: combined
keep_fragments: false
notesdir: fragments
new_plugins_after_name: removed_features
prelude_section_name: release_summary
prelude_section_title: Release Summary
sanitize_changelog: true
changelog_nice_yaml: true
use_fqcn: true
output:
  - file: CHANGELOG.md
    format: md
sections:
  - [breaking_changes, Breaking Changes / Porting Guide]
  - [major_changes, Major Changes]
  - [minor_changes, Minor Changes]
  - [deprecated_features, Deprecated Features]
  - [removed_features, Removed Features (previously deprecated)]
  - [security_fixes, Security Fixes]
  - [bugfixes, Bugfixes]
  - [known_issues, Known Issues]
