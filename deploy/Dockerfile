# From the repository's root: docker build -f deploy/Dockerfile -t mandelbot .
FROM python:3.11-slim-bookworm AS build
# Add "train" for scheduled retraining, or "stanza" for that text backend.
ARG EXTRAS=cluster
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY bot bot
COPY workers workers
COPY training training
# Those two extras need torch, whose default build for Linux brings gigabytes of CUDA. Give the
# index of CPU builds that PyTorch's install page names.
ARG TORCH_INDEX
RUN python -m venv /opt/mandelbot \
    && case "${EXTRAS}" in *train* | *stanza*) \
        : "${TORCH_INDEX:?add --build-arg TORCH_INDEX=URL, the index of CPU builds of PyTorch}" \
        && export PIP_FIND_LINKS="${TORCH_INDEX%/}/torch/" ;; \
    esac \
    && /opt/mandelbot/bin/pip install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.11-slim-bookworm
# Debian keeps only the newest version of each package, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git libgomp1 openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --no-log-init --uid 10001 --create-home --home-dir /var/lib/mandelbot mandelbot
COPY --from=build /opt/mandelbot /opt/mandelbot
ENV PATH=/opt/mandelbot/bin:$PATH \
    MANDELBOT_CONFIG=/etc/mandelbot/mandelbot.toml \
    MANDELBOT_CACHE_DIR=/var/lib/mandelbot/cache
USER 10001:10001
WORKDIR /var/lib/mandelbot
EXPOSE 8377
# tini passes SIGTERM to the main process alone, which finishes the work in hand.
ENTRYPOINT ["tini", "--", "mandelbot"]
CMD ["run"]
