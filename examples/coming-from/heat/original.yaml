---
heat_template_version: "2018-08-31"
parameters:
  subnet: {type: string}
resources:
  config:
    type: AWS::AutoScaling::LaunchConfiguration
    properties:
      ImageId: cirros
      InstanceType: m1.tiny
      UserData: "#cloud-config\npackages: [nginx]\n"
  web:
    type: AWS::AutoScaling::AutoScalingGroup
    update_policy:
      AutoScalingRollingUpdate: {MaxBatchSize: 1, PauseTime: PT30S}
    properties:
      LaunchConfigurationName: {get_resource: config}
      AvailabilityZones: [az1]
      VPCZoneIdentifier: [{get_param: subnet}]
      MinSize: 1
      MaxSize: 5
  grow:
    type: OS::Heat::ScalingPolicy
    properties:
      auto_scaling_group_id: {get_resource: web}
      adjustment_type: change_in_capacity
      scaling_adjustment: 1
      cooldown: 300
