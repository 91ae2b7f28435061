---
# From the root of the checkout:
#   make dist
#   ansible-builder build --file examples/execution-environment/execution-environment.yml --tag flotilla-ee
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  # The image's own Python is 3.9, and the collection needs 3.11.
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core
  ansible_runner:
    package_pip: ansible-runner
  # openstacksdk comes from the collection's meta/execution-environment.yml.
  galaxy:
    collections:
      - name: collections/flotilla-openstack-0.3.0.tar.gz
        type: file
  system:
    - git-core [platform:rpm]
    - openssh-clients [platform:rpm]
additional_build_files:
  - src: ../../build/flotilla-openstack-0.3.0.tar.gz
    dest: collections
