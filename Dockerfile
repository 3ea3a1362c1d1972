ARG BUILDER_IMAGE=golang:1.27
ARG BASE_IMAGE=scratch

# Go cross-compiles, so the builder runs natively for every target platform.
FROM --platform=$BUILDPLATFORM $BUILDER_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
# The tag nomsgpack excludes a gin codec that the server does not use.
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -tags nomsgpack -ldflags "-s -w -X main.version=$VERSION" -o /rollout-guard ./cmd/rollout-guard

FROM $BASE_IMAGE
LABEL org.opencontainers.image.title=rollout-guard \
      org.opencontainers.image.licenses=Apache-2.0
# For a kubeconfig whose API server has a publicly signed certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /rollout-guard /usr/local/bin/
COPY LICENSE /
ENV PATH=/usr/local/bin
# A numeric UID, because the kubelet cannot check runAsNonRoot against a user name.
USER 65532:65532
ENTRYPOINT ["rollout-guard"]
