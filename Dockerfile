FROM golang:1.26.8-alpine3.23 AS build
WORKDIR /src
COPY . .
ARG VERSION=dev
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -ldflags "-s -w -X main.version=$VERSION" -o /out/gatehouse ./cmd/gatehouse

# A stdio upstream or an engine needs its own program, such as Node.js: add it in an image built from this one.
FROM alpine:3.23
RUN apk add --no-cache ca-certificates git tmux tzdata \
    && adduser -D -u 10001 gatehouse \
    && install -d -o gatehouse -g gatehouse -m 0700 /var/lib/gatehouse
COPY --from=build /out/gatehouse /usr/local/bin/gatehouse
USER gatehouse
ENV GATEHOUSE_DATA=/var/lib/gatehouse
VOLUME /var/lib/gatehouse
EXPOSE 8420
ENTRYPOINT ["gatehouse"]
# Gatehouse refuses a wildcard address, and a published port doesn't reach loopback.
CMD ["serve", "--listen", "eth0:8420"]
