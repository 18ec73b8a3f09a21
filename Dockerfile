FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath \
    -ldflags "-s -w -X github.com/refit/refit/internal/version.stamp=${VERSION}" \
    -o /out/ ./cmd/worker ./cmd/starter

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /bin/
ENV PATH=/bin
USER 65532:65532
EXPOSE 9090
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["/bin/worker", "--probe", "127.0.0.1:9090"]
CMD ["/bin/worker", "--listen", ":9090"]
