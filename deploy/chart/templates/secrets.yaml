{{- $name := include "glassbox.name" . -}}
{{- if not .Values.auth.existingSecret }}
{{- $secret := include "glassbox.tokenSecret" . }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "glassbox.labels" . | nindent 4 }}
  # The settings that hold this token outlast the release too.
  annotations: {helm.sh/resource-policy: keep}
data:
  authToken: {{ dig "data" "authToken" (randAlphaNum 40 | b64enc) (lookup "v1" "Secret" .Release.Namespace $secret) }}
{{- end }}
---
# A Secret, as a repository's settings may hold a token.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-seed
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "glassbox.labels" . | nindent 4 }}
data:
  config.json: {{ merge (dict "server" (dict "authToken" "@AUTH_TOKEN@")) .Values.config | toPrettyJson | b64enc }}
