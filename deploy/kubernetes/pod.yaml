# What the bridge's and the workers' pods have in common.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      # Kubernetes would otherwise set SENTIMENT_PORT to the Service's URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: scratch, emptyDir: {}}
      containers:
        - name: sentiment
          image: sentiment-archaeology
          envFrom:
            - configMapRef: {name: sentiment}
            - secretRef: {name: sentiment}
          volumeMounts:
            - {name: scratch, mountPath: /var/lib/sentiment, subPath: data}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
