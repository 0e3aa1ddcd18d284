apiVersion: apps/v1
kind: Deployment
metadata: {name: sentiment-bridge}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: bridge}
  template:
    metadata:
      labels: {app.kubernetes.io/component: bridge}
    spec:
      containers:
        - name: sentiment
          args: [serve, --port, "8787"]
          ports:
            - {name: http, containerPort: 8787}
          # Named, so that a Secret without it stops the pod instead of each making its own.
          env:
            - name: SENTIMENT_TOKEN
              valueFrom:
                secretKeyRef: {name: sentiment, key: SENTIMENT_TOKEN}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1536Mi}
---
apiVersion: v1
kind: Service
metadata: {name: sentiment}
spec:
  selector: {app.kubernetes.io/component: bridge}
  ports:
    - {name: http, port: 8787, targetPort: http}
  # Older MCP clients hold a session, with its subscriptions, on one bridge.
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP: {timeoutSeconds: 86400}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: sentiment-bridge}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: bridge}
