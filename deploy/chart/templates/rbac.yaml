{{- define "glassbox.jobRules" -}}
# A patch renews a Job's deadline.
- {apiGroups: [batch], resources: [jobs], verbs: [create, patch, delete]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create]}
- {apiGroups: [""], resources: [pods, events], verbs: [list]}
# A WebSocket is opened with a GET, and later versions of Kubernetes ask for both.
- {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
{{- end -}}

{{- define "glassbox.logRules" -}}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [list]}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "glassbox.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "glassbox.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
{{- if .Values.jobs.enabled }}
{{- include "glassbox.role" (dict "root" . "namespace" (include "glassbox.jobNamespace" .) "purpose" "jobs" "rules" "glassbox.jobRules") }}
{{- end }}
{{- range uniq .Values.podLogs.namespaces }}
{{- include "glassbox.role" (dict "root" $ "namespace" . "purpose" "logs" "rules" "glassbox.logRules") }}
{{- end }}
