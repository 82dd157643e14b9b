# One budgeted loop that outlives its pods. Fill in the image, the repository and the task, and make one copy
# for each repository. docs/many-repositories.md explains the rest.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: loopctl-api
spec:
  accessModes: [ReadWriteOncePod]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: loopctl-api
spec:
  backoffLimit: 4
  # The next pod starts only when the last has gone.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      # An eviction costs no retry. The loop's own limits bound the whole.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # A wrong flag, stagnation, a limit, or a question for a person: another pod would change nothing.
      - action: FailJob
        onExitCodes:
          containerName: loop
          operator: In
          values: [2, 3, 4, 5]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Or each new pod would change the permissions of every file.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: work
          persistentVolumeClaim:
            claimName: loopctl-api
        - name: tmp
          emptyDir: {}
      initContainers:
        # Only this container has the token, and it never runs git in a folder that an agent has touched.
        - name: clone
          image: &image registry.example.com/YOU/loopctl:TAG
          workingDir: /work
          env:
            - name: HOME
              value: /tmp
            - name: REPOSITORY
              value: https://git.example.com/YOU/api.git
            - name: GIT_TOKEN
              valueFrom:
                secretKeyRef: { name: loopctl, key: git-token }
          command:
            - /bin/sh
            - -euc
            - |
              [ ! -d project ] || exit 0
              # shellcheck disable=SC2016 # git expands it, so the token is in no argument and no file.
              helper='!f() { echo username=x-access-token; echo "password=$GIT_TOKEN"; }; f'
              # A clone that was cut short must not pass for a project.
              rm -rf cloning
              git -c credential.helper= -c credential.helper="$helper" clone --quiet "$REPOSITORY" cloning
              mv cloning project
          volumeMounts:
            - { name: work, mountPath: /work }
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      containers:
        - name: loop
          image: *image
          workingDir: /work/project
          env:
            # The loop's journal and checkpoints are kept below it.
            - name: HOME
              value: /work/home
            - name: SETUP
              value: python -m venv .venv && .venv/bin/pip install --editable '.[dev]'
            - name: TASK
              value: Fix all type errors.
            - name: ANTHROPIC_API_KEY
              valueFrom:
                secretKeyRef: { name: loopctl, key: anthropic-api-key }
          command:
            - /bin/sh
            - -euc
            - |
              mkdir -p "$HOME"
              if [ ! -e "$HOME/is-set-up" ]; then
                env -u ANTHROPIC_API_KEY sh -ec "$SETUP"
                touch "$HOME/is-set-up"
              fi
              # No other pod has the volume, so these were left by a git that was killed.
              find .git -name '*.lock' -type f -delete

              loopctl run --continue --task="$TASK" --zero-errors \
                --max-cost=10 --max-tokens=20m --max-iterations=20 --max-time=4h &
              runner=$!
              # As process 1, the shell gets the eviction's signal, and has to pass it on.
              trap 'kill "$runner"; wait "$runner" || true; exit 143' TERM
              code=0
              wait "$runner" || code=$?

              { loopctl report --markdown && loopctl report --html ../report.html; } || true
              exit "$code"
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 4Gi }
          volumeMounts:
            - { name: work, mountPath: /work }
            - { name: tmp, mountPath: /tmp }
          securityContext: *confined
