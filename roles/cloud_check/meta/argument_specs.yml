---
argument_specs:
  main:
    short_description: Tell what works on this cloud, with these credentials
    description:
      - Shows each feature of the collection as usable or not, with the reason and the remedy.
      - It sets C(cloud_check_result) to what M(flotilla.openstack.cloud_check) returns.
      - Booleans may be given as text.
    author: The flotilla.openstack contributors
    options:
      cloud_check_probe:
        description: As O(flotilla.openstack.cloud_check#module:probe).
        type: raw
        default: false
      cloud_check_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
        default: ""
