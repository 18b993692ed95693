{{- if and (gt (int .Values.replicas) 1) (not .Values.fleet.secret) }}
{{- fail "several replicas cannot share SQLite and a volume; set fleet.secret to a Secret with GLASSBOX_DATABASE_URL and GLASSBOX_OBJECT_STORE" }}
{{- end }}
{{- $name := include "glassbox.name" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "glassbox.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicas }}
  strategy:
    type: {{ if .Values.fleet.secret }}RollingUpdate{{ else }}Recreate{{ end }}
  selector:
    matchLabels: {{- include "glassbox.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "glassbox.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: {{ or .Values.jobs.enabled (not (empty .Values.podLogs.namespaces)) }}
      enableServiceLinks: false
      # The runs under way are ended and stored first.
      terminationGracePeriodSeconds: 60
      imagePullSecrets: {{- toYaml .Values.image.pullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start would open the private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: seed
          image: {{ include "glassbox.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command:
            - sh
            - -ec
            - |
              [ ! -e /data/config.json ] || exit 0
              token=$(tr -d '\r\n' </token/authToken | sed 's/["\\]/\\&/g')
              [ -n "$token" ] || { echo "the Secret's authToken is empty; give it a token" >&2; exit 1; }
              config=$(cat /seed/config.json)
              umask 077
              printf '%s%s%s\n' "${config%%@AUTH_TOKEN@*}" "$token" "${config#*@AUTH_TOKEN@}" >/data/config.seed
              mv /data/config.seed /data/config.json
          securityContext: {{- include "glassbox.containerSecurity" . | nindent 12 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: seed, mountPath: /seed, readOnly: true}
            - {name: token, mountPath: /token, readOnly: true}
      containers:
        - name: glassbox
          image: {{ include "glassbox.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          ports:
            - {name: http, containerPort: 8787}
          env:
            - {name: HOST, value: 0.0.0.0}
            - {name: PORT, value: "8787"}
            - {name: GLASSBOX_BASE_DIR, value: /data}
            - {name: GLASSBOX_CACHE_DIR, value: /data/cache}
            {{- if .Values.jobs.enabled }}
            - {name: GLASSBOX_JOB_NAMESPACE, value: {{ include "glassbox.jobNamespace" . | quote }}}
            - {name: GLASSBOX_JOB_OPEN_NETWORK, value: {{ .Values.jobs.openNetwork | ternary "1" "0" | quote }}}
            {{- end }}
            {{- with .Values.fleet.secret }}
            # Named one by one, so that no replica starts with a store of its own if the Secret lacks one.
            - name: GLASSBOX_DATABASE_URL
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: GLASSBOX_DATABASE_URL}}
            - name: GLASSBOX_OBJECT_STORE
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: GLASSBOX_OBJECT_STORE}}
            {{- end }}
            {{- if .Values.fleet.caSecret }}
            - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/glassbox/ca"}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          envFrom:
            {{- with .Values.fleet.secret }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
            {{- with .Values.envFrom }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          # A start may have to migrate the store.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext: {{- include "glassbox.containerSecurity" . | nindent 12 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: home, mountPath: /home/glassbox}
            {{- if .Values.fleet.caSecret }}
            - {name: ca, mountPath: /etc/glassbox/ca, readOnly: true}
            {{- end }}
      volumes:
        - name: data
          {{- if .Values.fleet.secret }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim: {claimName: {{ .Values.persistence.existingClaim | default $name | quote }}}
          {{- end }}
        - {name: tmp, emptyDir: {}}
        - {name: home, emptyDir: {}}
        - {name: seed, secret: {secretName: {{ $name }}-seed}}
        - {name: token, secret: {secretName: {{ include "glassbox.tokenSecret" . | quote }}}}
        {{- with .Values.fleet.caSecret }}
        - {name: ca, secret: {secretName: {{ quote . }}}}
        {{- end }}
