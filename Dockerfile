FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/osr ./cmd/osr && mkdir -p /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/osr /osr
COPY --from=build --chown=65534:65534 /out/data /data
USER 65534:65534
WORKDIR /data
ENV HOME=/data TMPDIR=/data OSR_DATA_DIR=/data
EXPOSE 8787
ENTRYPOINT ["/osr"]
CMD ["serve", "--listen", "0.0.0.0:8787"]
