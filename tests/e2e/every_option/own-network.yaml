# The options that no sample stack has. Words in capitals stand for what the test creates first.
config:
  aws:region: us-west-2
  ekspath:cluster:
    name: own-network
    version: "1.36"
    deletionProtection: false
    permissionsBoundary: BOUNDARY_ARN
    ignoreWarnings: [instance-type-partly-sold]
    network:
      zones: [us-west-2a, usw2-az1, us-west-2-lax-1a]
      controlPlaneZones: [us-west-2a, usw2-az1]
      cidr: 10.1.0.0/20
      serviceCidr: 192.168.0.0/20
      podCidr: 100.64.0.0/16
      subnets:
        us-west-2a: {private: 10.1.0.0/22, public: 10.1.12.0/24, controlPlane: 10.1.15.0/28, pods: 100.64.0.0/18}
        usw2-az1: {private: 10.1.4.0/22, public: 10.1.13.0/24, controlPlane: 10.1.15.16/28, pods: 100.64.64.0/18}
        us-west-2-lax-1a: {private: 10.1.8.0/22, public: 10.1.14.0/24, pods: 100.64.128.0/18}
      prefixDelegation: true
      flowLogs: {traffic: accept, retentionDays: 7}
      endpoints: [sts]
    endpoint: {privateCidrs: [10.8.0.0/16], deployerInVpc: true}
    access:
      admins: [arn:aws:iam::123456789012:role/platform-admin]
      awsAuth: {accounts: ["012345678901"]}
      oidc:
        issuerUrl: https://login.example.com
        clientId: kubernetes
        usernameClaim: email
        usernamePrefix: "people:"
        groupsClaim: groups
        groupsPrefix: "teams:"
        requiredClaims: {hd: example.com}
    controlPlane:
      logs: [api, audit, authenticator, controllerManager, scheduler]
      logRetentionDays: 365
      roleArn: CLUSTER_ROLE_ARN
      kmsKeyArn: SECRETS_KEY_ARN
      support: standard
      tier: tier-xl
      zonalShift: true
    addons:
      coredns: {version: v1.15.0-eksbuild.1, config: {replicaCount: 3}}
      aws-ebs-csi-driver: true
      aws-efs-csi-driver: {policies: [AmazonS3ReadOnlyAccess]}
      amazon-cloudwatch-observability: true
      external-dns: true
      metrics-server: {tags: {team: observability}}
    identities:
      autoscaler: cluster-autoscaler
      load-balancers: aws-load-balancer-controller
      dns: {preset: external-dns, namespace: dns, resources: ["arn:aws:route53:::hostedzone/Z0123456789"]}
      certificates: {preset: cert-manager, method: irsa}
      secrets: {preset: external-secrets, resources: [SECRETS_KEY_ARN]}
      own: {namespace: shop, roleArn: POD_ROLE_ARN, createServiceAccount: true}
      far:
        namespace: shop
        role: {name: far, path: /workloads/}
        targetRoleArn: arn:aws:iam::210987654321:role/far
        sessionTags: false
        createServiceAccount: true
    fargateProfiles:
      jobs: {selectors: [jobs], tags: {team: batch}}
    capabilities:
      ack: {policies: [AmazonS3ReadOnlyAccess], statements: [{Action: sqs:CreateQueue, Resource: "*"}], tags: {team: cloud}}
      kro: {accessPolicy: cluster-admin}
      argocd:
        identityCenterArn: arn:aws:sso:::instance/ssoins-0123456789abcdef
        identityCenterRegion: us-east-1
        namespace: delivery
        admins: {users: [ann], groups: [platform]}
        editors: {groups: [developers]}
        viewers: {groups: [staff]}
        vpcEndpoints: [vpce-0123456789abcdef0]
    nodeRoles:
      extra: {name: extra-nodes, policies: [AmazonS3ReadOnlyAccess], ssm: true}
      self-managed: {path: /nodes/, statements: [{Action: s3:GetObject, Resource: "arn:aws:s3:::boot/*"}]}
    nodeGroupDefaults:
      instanceTypes: [m6i.large]
      zones: [us-west-2a, usw2-az1]
      autoscaler: false
    nodeGroups:
      pinned:
        image: {release: 1.36.2-20260714}
        disk: {size: 80, iops: 4000, throughput: 250, kmsKeyArn: DISK_KEY_ARN}
        volumes: {/dev/xvdf: {size: 200, type: io2, iops: 1000}}
        kubeletArgs: [--v=2]
        kubeletConfig: {shutdownGracePeriod: 30s}
        imdsHopLimit: 2
        detailedMonitoring: true
        size: {min: 1, max: 2}
        rollout: {maxUnavailable: 2, surge: false, force: true}
        role: extra
      pinned-bottlerocket:
        os: bottlerocket
        image: {release: 1.62.0}
        maxPods: 58
      pinned-self-managed:
        kind: self-managed
        image: {release: 1.36.2-20260714}
        warmPool: {min: 1, maxPrepared: 4, state: Stopped}
        size: {min: 1, max: 3}
        rollout: rolling
      custom:
        image: {id: CUSTOM_IMAGE_ID}
        taints: [custom=yes:NoExecute]
        ingress:
          web: {port: 8080, toPort: 8090, cidrs: [10.8.0.0/16]}
          dns: {port: 53, protocol: udp, cidrs: [10.8.0.0/16]}
          monitoring: {protocol: all, cidrs: [10.9.0.0/24]}
      reserved:
        kind: self-managed
        os: bottlerocket
        zones: [us-west-2a]
        capacityReservation: cr-0123456789abcdef0
        disk: {kmsKeyArn: DISK_KEY_ARN}
      block:
        instanceTypes: [p4d.24xlarge]
        zones: [us-west-2a]
        capacity: capacity-block
        capacityReservation: cr-0fedcba9876543210
        efa: true
      mixed:
        kind: self-managed
        instanceTypes: [m6i.large, m5.large]
        capacity: spot
        spot: {strategy: capacity-optimized, onDemandBase: 1, onDemandPercent: 25}
        suspendedProcesses: []
        perZone: true
        autoscaler: true
      neuron:
        kind: self-managed
        instanceTypes: [trn1.32xlarge]
        zones: [usw2-az1]
        efa: true
        localStorage: RAID10
      edge:
        kind: self-managed
        zones: [us-west-2-lax-1a]
        version: "1.35"
      selected:
        instanceSelector: {vcpus: 2, memory: 8, architecture: arm64}
        ssh: {publicKey: PUBLIC_KEY}
        postBootstrap: echo joined
      own-template:
        launchTemplate: {name: team, version: 1}
        grantDefaultKey: false
      own-template-by-id:
        launchTemplate: {id: TEMPLATE_ID, version: 1}
      own-user-data:
        kind: self-managed
        labels: {bootstrap: own}
        userData: |
          apiVersion: node.eks.aws/v1alpha1
          kind: NodeConfig
          spec:
            cluster:
              name: "{{ekspath.name}}"
              apiServerEndpoint: "{{ekspath.endpoint}}"
              certificateAuthority: "{{ekspath.certificate}}"
              cidr: "{{ekspath.serviceCidr}}"
            kubelet:
              flags: ["--node-labels={{ekspath.labels}}"]
