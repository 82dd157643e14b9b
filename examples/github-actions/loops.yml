# One budgeted loop for each repository. Copy this to .github/workflows/ in a private repository, and fill in
# LOOPCTL_SOURCE and the matrix. docs/many-repositories.md explains the rest.
name: Loops

on:
  workflow_dispatch:
  # schedule:
  #   - cron: "17 1 * * 1-5"

permissions: {}

concurrency:
  group: loops

defaults:
  run:
    shell: bash

env:
  # Your copy of loopctl, at a commit that you have read.
  LOOPCTL_SOURCE: git+https://git.example.com/YOU/loopctl.git@COMMIT
  CLAUDE_CODE_VERSION: 2.1.358

jobs:
  # A job of its own, so that the repositories' token is never on a machine where an agent runs.
  fetch:
    name: Fetch ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix: &repositories
        include:
          - name: api
            repository: YOU/api
            setup: python -m venv .venv && .venv/bin/pip install --editable '.[dev]'
            task: Fix all type errors.
            dollars: 10
          - name: web
            repository: YOU/web
            setup: npm ci
            task: Fix all type errors.
            dollars: 5
    steps:
      - name: Bundle the repository
        env:
          REPOSITORY: ${{ matrix.repository }}
          GIT_TOKEN: ${{ secrets.REPOSITORIES_TOKEN }}
        run: |
          # shellcheck disable=SC2016 # git expands it, so the token is in no argument and no file.
          helper='!f() { echo username=x-access-token; echo "password=$GIT_TOKEN"; }; f'
          git -c credential.helper= -c credential.helper="$helper" \
            clone --quiet --bare --single-branch "$GITHUB_SERVER_URL/$REPOSITORY.git" source.git
          git -C source.git bundle create --quiet ../source.bundle HEAD --branches
      - uses: actions/upload-artifact@v4
        with:
          name: source-${{ matrix.name }}
          path: source.bundle
          retention-days: 1
          overwrite: true

  loop:
    name: Loop on ${{ matrix.name }}
    needs: fetch
    # One repository that cannot be fetched does not hold up the others.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    # Well over --max-time, so that the loop ends by itself and there is time for the report.
    timeout-minutes: 120
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix: *repositories
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: source-${{ matrix.name }}
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install loopctl
        run: |
          python -m venv "$RUNNER_TEMP/loopctl"
          "$RUNNER_TEMP/loopctl/bin/pip" install --quiet "$LOOPCTL_SOURCE"
          # The command alone: its Python is not the project's.
          mkdir -p "$RUNNER_TEMP/tools/bin"
          ln -s "$RUNNER_TEMP/loopctl/bin/loopctl" "$RUNNER_TEMP/tools/bin/"
          echo "$RUNNER_TEMP/tools/bin" >>"$GITHUB_PATH"
      - name: Install Claude Code
        run: npm install --global --prefix "$RUNNER_TEMP/tools" "@anthropic-ai/claude-code@$CLAUDE_CODE_VERSION"
      - name: Set up the project
        env:
          SETUP: ${{ matrix.setup }}
        run: |
          git clone --quiet source.bundle project
          cd project
          sh -ec "$SETUP"
      - name: Run the loop
        working-directory: project
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TASK: ${{ matrix.task }}
          DOLLARS: ${{ matrix.dollars }}
        # Only a complete loop exits 0, so only that makes the job green.
        run: loopctl run --task="$TASK" --zero-errors --max-cost="$DOLLARS" --max-iterations=20 --max-time=90m
      - name: Write the report
        if: ${{ !cancelled() }}
        run: |
          results=$RUNNER_TEMP/results
          mkdir "$results"
          if ! { cd project && loopctl report --markdown >>"$GITHUB_STEP_SUMMARY"; }; then
            echo "There is no report. The log of this job says why." >>"$GITHUB_STEP_SUMMARY"
            exit 1
          fi
          loopctl report --html "$results/report.html"
          loopctl report --json >"$results/report.json"
          if [ -n "$(git rev-list origin/HEAD..HEAD)" ]; then
            git bundle create --quiet "$results/commits.bundle" origin/HEAD..HEAD
          fi
          # What was not accepted, or what a git hook refused, unless that would publish a secret.
          git add --all
          { loopctl status --all && loopctl checkpoint show start; } >"$RUNNER_TEMP/left"
          if ! grep -qE ' new-secret |^Not shown, because it holds credentials' "$RUNNER_TEMP/left"; then
            git diff --cached --quiet || git diff --cached --binary >"$results/uncommitted.patch"
          fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.name }}
          path: ${{ runner.temp }}/results
          overwrite: true
