FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/bin/ ./cmd/...
# A new volume takes its owner from the folder that it is mounted on.
RUN mkdir -p /out/own/secrets /out/own/state /out/own/warehouse

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/ /bin/
COPY --from=build --chown=65532:65532 /out/own/ /
USER 65532:65532
ENV PATH=/bin SPILLWAY_HOME=/state
CMD ["spillway", "--help"]
