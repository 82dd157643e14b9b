# From the root of a clone: docker build --file examples/kubernetes/Dockerfile --tag IMAGE .
# Add the compilers that your projects need.
FROM node:22-bookworm-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git python-is-python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*
RUN npm install --global @anthropic-ai/claude-code@2.1.358

COPY pyproject.toml README.md constraints.txt /source/
COPY loopctl /source/loopctl
COPY hooks /source/hooks
COPY skills /source/skills
COPY .claude-plugin /source/.claude-plugin
RUN python -m venv /opt/loopctl \
    && /opt/loopctl/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && ln -s /opt/loopctl/bin/loopctl /usr/local/bin/

USER 1000
