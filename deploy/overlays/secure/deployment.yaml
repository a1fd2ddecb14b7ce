apiVersion: apps/v1
kind: Deployment
metadata:
  name: tictactoe
spec:
  template:
    spec:
      containers:
        - name: server
          env:
            - { name: TICTACTOE_TLS_CERT, value: /tls/tls.crt }
            - { name: TICTACTOE_TLS_KEY, value: /tls/tls.key }
            - { name: TICTACTOE_TLS_CLIENT_CA, value: /tls/ca.crt }
            - { name: TICTACTOE_TOKEN_FILE, value: /tokens/tokens }
            - { name: TICTACTOE_MODELS, value: /models }
            - { name: TICTACTOE_WITH_BUNDLED, value: "true" }
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
            - { name: tokens, mountPath: /tokens, readOnly: true }
            - { name: models, mountPath: /models, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: tictactoe-tls, defaultMode: 0440 }
        - name: tokens
          secret: { secretName: tictactoe-tokens, defaultMode: 0440 }
        - name: models
          configMap: { name: tictactoe-models }
