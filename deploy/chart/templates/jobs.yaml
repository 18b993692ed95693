{{- if .Values.jobs.enabled }}
{{- $namespace := include "glassbox.jobNamespace" . }}
{{- if .Values.jobs.createNamespace }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace | quote }}
  labels:
    {{- include "glassbox.labels" . | nindent 4 }}
    # So that the right to make Jobs gives no way onto a node.
    pod-security.kubernetes.io/enforce: restricted
{{- end }}
{{- with .Values.jobs.quota }}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ include "glassbox.name" $ }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "glassbox.labels" $ | nindent 4 }}
spec:
  hard: {{- toYaml . | nindent 4 }}
{{- end }}
{{- range $repo, $rules := .Values.jobs.egress }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "glassbox.name" $ }}-{{ sha256sum $repo | trunc 8 }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "glassbox.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {glassbox/repo: {{ quote $repo }}}
  policyTypes: [Egress]
  egress: {{- toYaml $rules | nindent 4 }}
{{- end }}
{{- end }}
