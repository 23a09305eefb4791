# The image of the controller and the dashboard. docs/guides/operations.md says how to build and use it.

# JavaScript is the same for every architecture, so it is built without emulation.
FROM --platform=$BUILDPLATFORM node:22-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The name under which this image is published, which its own `strake controller install` then defaults to.
ARG STRAKE_PUBLISHED_IMAGE
RUN node scripts/build.mjs

# The builds that the tests use.
FROM mambaorg/micromamba:2 AS programs
USER root
RUN micromamba create --yes --quiet --prefix /programs --override-channels --channel conda-forge \
      kubernetes-helm=4.2 kustomize=5.8 cue=0.16

FROM node:22-bookworm-slim
# ssh refuses to run for a user without a name, and libnss-unknown gives one to whichever UID the platform picks.
# tini reaps the helpers of a git that was canceled.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git libnss-unknown openssh-client tini \
 && rm -rf /var/lib/apt/lists/*
COPY --from=programs /programs/bin/helm /programs/bin/kustomize /programs/bin/cue /usr/local/bin/
COPY --from=build /src/package.json /src/LICENSE /opt/strake/
COPY --from=build /src/dist /opt/strake/dist
RUN ln -s /opt/strake/dist/strake.cjs /usr/local/bin/strake
# A number, by which the kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["tini", "--", "strake"]
CMD ["controller", "run"]
