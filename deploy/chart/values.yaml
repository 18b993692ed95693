# docs/deploy.md is the manual.

image:
  # Where you pushed the image that the Dockerfile builds. It is required.
  repository: ""
  # The chart's appVersion, unless set.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# More than one needs fleet.secret.
replicas: 1

fleet:
  # A Secret with GLASSBOX_DATABASE_URL, GLASSBOX_OBJECT_STORE and the store's AWS_* variables. With it no volume is kept.
  secret: ""
  # A Secret whose key ca.crt holds a certificate authority to trust beside the image's. It lies in /etc/glassbox/ca.
  caSecret: ""

# The base directory, unless there is a fleet. It stays when the release is uninstalled.
persistence:
  size: 20Gi
  storageClass: ""
  existingClaim: ""

auth:
  # A Secret whose key authToken holds the administrator's token. Without one, the chart makes one.
  existingSecret: ""

# The config.json of the first start. From then on the settings are the service's own.
config: {}

jobs:
  enabled: true
  # The service may enter every pod there, so keep nothing else in it. NAMESPACE-NAME-jobs, unless set.
  namespace: ""
  createNamespace: true
  # Run them even if the cluster does not enforce their NetworkPolicy.
  openNetwork: false
  # The `hard` of a ResourceQuota for all of them, such as {limits.memory: 64Gi}.
  quota: {}
  # Egress rules of a NetworkPolicy, by the name of a repository, for what its permissions cannot name, such as a Service.
  egress: {}

# The namespaces whose pods a repository's `permissions.pods` can reach.
podLogs:
  namespaces: []

service:
  type: ClusterIP
  port: 8787

serviceAccount:
  annotations: {}

resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {memory: 2Gi}

# For the service, such as a provider's key.
env: []
envFrom: []

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
