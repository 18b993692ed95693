{{- define "glassbox.name" -}}
{{- contains "glassbox" .Release.Name | ternary .Release.Name (printf "%s-glassbox" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "glassbox.selector" -}}
app.kubernetes.io/name: glassbox
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "glassbox.labels" -}}
{{ include "glassbox.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "glassbox.image" -}}
{{- required "set image.repository to where you pushed the image that the Dockerfile builds" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion -}}
{{- end -}}

{{- define "glassbox.tokenSecret" -}}
{{- .Values.auth.existingSecret | default (printf "%s-token" (include "glassbox.name" .)) -}}
{{- end -}}

{{- define "glassbox.jobNamespace" -}}
{{- $name := .Values.jobs.namespace | default (printf "%s-jobs" (printf "%s-%s" .Release.Namespace .Release.Name | trunc 58)) -}}
{{- if eq $name .Release.Namespace -}}
{{- fail "jobs.namespace is the release's own, where a Job could mount the service's secrets; name another" -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{- define "glassbox.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end -}}

{{/* A Role and its binding to the service's account. Takes the root, the namespace, a word for the purpose, and the rules. */}}
{{- define "glassbox.role" -}}
{{- $name := printf "%s-%s-%s" .root.Release.Namespace (include "glassbox.name" .root) .purpose }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .namespace | quote }}
  labels: {{- include "glassbox.labels" .root | nindent 4 }}
rules: {{- include .rules . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .namespace | quote }}
  labels: {{- include "glassbox.labels" .root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "glassbox.name" .root }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end -}}
