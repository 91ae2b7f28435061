---
# Without the imports, and each node's client_config.
tosca_definitions_version: cloudify_dsl_1_3
node_templates:
  vm:
    type: cloudify.nodes.openstack.Server
    properties:
      resource_config: {image_id: cirros, flavor_id: m1.tiny, networks: [{name: private}]}
    relationships:
      - {type: cloudify.relationships.openstack.server_connected_to_floating_ip, target: ip}
      - {type: cloudify.relationships.openstack.server_connected_to_security_group, target: firewall}
  ip:
    type: cloudify.nodes.openstack.FloatingIP
    properties:
      resource_config: {floating_network_name: public}
  firewall:
    type: cloudify.nodes.openstack.SecurityGroup
    properties:
      security_group_rules:
        - {direction: ingress, protocol: tcp, port_range_min: 8080, port_range_max: 8080, remote_ip_prefix: 0.0.0.0/0}
groups:
  app: {members: [vm, ip]}
policies:
  scaling:
    type: cloudify.policies.scaling
    properties: {default_instances: 1, max_instances: 5}
    targets: [app]
