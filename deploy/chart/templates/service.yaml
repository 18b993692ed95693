apiVersion: v1
kind: Service
metadata:
  name: {{ include "glassbox.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "glassbox.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "glassbox.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "glassbox.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "glassbox.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "glassbox.selector" . | nindent 6 }}
{{- end }}
