# In a clone this builds osr. In a Linux release archive it takes the binary that is there.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    mkdir -p /out/data && \
    if [ -f go.mod ]; then bash .ci/release-files && cd .release; fi && \
    cp osr THIRD_PARTY_LICENSES /src/LICENSE /src/NOTICE /out/

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/osr /out/LICENSE /out/NOTICE /out/THIRD_PARTY_LICENSES /
COPY --from=build --chown=65534:65534 /out/data /data
USER 65534:65534
WORKDIR /data
ENV HOME=/data TMPDIR=/data OSR_DATA_DIR=/data
EXPOSE 8787
ENTRYPOINT ["/osr"]
CMD ["serve", "--listen", "0.0.0.0:8787"]
