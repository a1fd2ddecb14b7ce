# Balances connections.
apiVersion: v1
kind: Service
metadata:
  name: tictactoe
spec:
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
    - { name: http, port: 8080, targetPort: http }
---
# Lists every ready replica, for clients that balance each call themselves.
apiVersion: v1
kind: Service
metadata:
  name: tictactoe-headless
spec:
  clusterIP: None
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
