# Mounts the volume of a Job that has ended, so that its report and commits can be copied out.
apiVersion: v1
kind: Pod
metadata:
  name: loopctl-api-reader
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    seccompProfile:
      type: RuntimeDefault
  volumes:
    - name: work
      persistentVolumeClaim:
        claimName: loopctl-api
  containers:
    - name: reader
      image: registry.example.com/YOU/loopctl:TAG
      command: [sleep, "3600"]
      volumeMounts:
        - { name: work, mountPath: /work, readOnly: true }
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
