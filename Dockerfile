ARG BUILD_IMAGE=docker.io/library/golang:1.26-bookworm
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=0.0.0-dev
ARG COMMIT=
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION} -X main.commit=${COMMIT}" -o /slurmbot ./cmd/slurmbot

# The image has no Slurm of its own: it reads clusters over REST or ssh.
FROM ${BASE_IMAGE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates openssh-client tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/slurmbot --shell /usr/sbin/nologin slurmbot \
    && install -d -m 0700 -o slurmbot -g slurmbot /var/lib/slurmbot
COPY --from=build /slurmbot /usr/local/bin/slurmbot
ENV XDG_STATE_HOME=/var/lib
USER 10001:10001
VOLUME /var/lib/slurmbot
HEALTHCHECK --interval=1m --timeout=15s --start-period=30s CMD ["slurmbot", "doctor", "--alive"]
ENTRYPOINT ["slurmbot"]
CMD ["serve"]
