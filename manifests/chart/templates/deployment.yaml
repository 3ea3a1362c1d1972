apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rollout-guard.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "rollout-guard.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "rollout-guard.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Values.serviceAccount.name | quote }}
      {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "rollout-guard.selector" . | nindent 14 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: guard
          image: {{ include "rollout-guard.image" . | quote }}
          {{- with .Values.image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          args:
            - serve
            - --cluster-listen=:8081
            {{- range $key, $value := pick .Values "defaultMode" "autoscaler" "hopelessAfter" "doubtfulAfter" "budgets" "readyWithin" "retry" }}
            {{- if $value }}
            - --{{ kebabcase $key }}={{ $value }}
            {{- end }}
            {{- end }}
            {{- range $key := list "abortDeployments" "saveLogs" }}
            {{- if get $.Values $key }}
            - --{{ kebabcase $key }}
            {{- end }}
            {{- end }}
            {{- range $kind, $watched := pick .Values "deployments" "statefulSets" "daemonSets" }}
            {{- if not $watched }}
            - --{{ lower $kind }}=false
            {{- end }}
            {{- end }}
            {{- range .Values.watchNamespaces }}
            - --namespace={{ . }}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - --tls-cert-file=/tls/tls.crt
            - --tls-key-file=/tls/tls.key
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          env:
            - name: MEMORY_LIMIT_MIB
              valueFrom:
                resourceFieldRef:
                  resource: limits.memory
                  divisor: 1Mi
            - name: GOMEMLIMIT
              value: $(MEMORY_LIMIT_MIB)000000
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          ports:
            - name: http
              containerPort: 8081
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
              {{- if .Values.tls.secretName }}
              scheme: HTTPS
              {{- end }}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
              {{- if .Values.tls.secretName }}
              scheme: HTTPS
              {{- end }}
            timeoutSeconds: 3
            failureThreshold: 6
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
      {{- with .Values.tls.secretName }}
          volumeMounts:
            - name: tls
              mountPath: /tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: {{ . | quote }}
      {{- end }}
