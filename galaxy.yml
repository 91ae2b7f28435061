---
namespace: flotilla
name: openstack
version: 0.3.0
readme: README.md
authors:
  - The flotilla.openstack contributors
description: Scaling groups, shared launch configurations and policy-aware moves for OpenStack, with no extra service
license:
  - GPL-3.0-or-later
tags: [cloud, openstack, autoscaling, infrastructure]
repository: https://github.com/flotilla/flotilla.openstack
# The build does not read .gitignore.
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*/__pycache__"
  # What trying the collection out leaves in a clone.
  - "*.html"
  - "*clouds.y*ml"
  - "*openrc*"
  - "*secure.y*ml"
  - context
  - ansible.cfg
  - build
  - changelogs/.plugin-cache.yaml
  - CONTRIBUTING.md
  - examples/demo
  - extensions/molecule
  - Makefile
  - pyproject.toml
  - requirements
  - tests
